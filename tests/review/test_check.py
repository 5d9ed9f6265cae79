"""`compile --check`, and errors as GitHub annotations."""

import pytest

from support.projects import files_in


@pytest.fixture
def compiled(repository):
    repository.ok("compile")
    return repository


def check(repository):
    before = files_in(repository.root)
    result = repository.run("compile", "--check")
    assert files_in(repository.root) == before
    return result


def test_a_bundle_that_matches(compiled):
    assert check(compiled).exit_code == 0


def test_a_checkout_with_crlf_matches(compiled):
    files = {name: data for name, data in files_in(compiled.root).items() if not name.startswith((".git", "target"))}
    compiled.write({name: data.replace(b"\n", b"\r\n") for name, data in files.items()})
    assert check(compiled).exit_code == 0


def test_no_bundle(repository):
    result = check(repository)
    assert result.exit_code == 1
    assert "added: models/revenue.sql" in result.output


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        ({"macros/dollars.sql": "{% macro dollars(cents) %}{{ cents }} / 7{% endmacro %}"}, "+        cents / 7"),
        ({"models/extra.sql": "select 1 as id"}, "added: models/extra.sql"),
        ({"models/revenue.yml": None}, "removed: tests/revenue/not_null_revenue_total.sql"),
        ({"bundle/prod/models/revenue.sql": "drop table orders;\n"}, "-drop table orders;"),
        ({"bundle/prod/setup.sql": None}, "added: setup.sql"),
    ],
)
@pytest.mark.slow
def test_a_difference_is_shown(compiled, files, shown):
    result = check(compiled.write(files))
    assert result.exit_code == 1
    assert shown in result.output
    compiled.ok("compile")
    assert check(compiled).exit_code == 0


def test_an_error_is_annotated_at_its_place_in_the_repository(new_repository):
    repository = new_repository("a,b").write({"models/bad.sql": "select\n  amonut\nfrom {{ ref('stg_orders') }}"})
    environ = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(repository.top)}
    result = repository.run("compile", "--check", env=environ)
    assert result.exit_code == 2
    assert [line for line in result.output.splitlines() if line.startswith("::")] == [
        "::error title=sqlkiln unknown-column,file=a%2Cb/models/bad.sql,line=2,col=3::"
        'stg_orders has no column "amonut"%0Adid you mean "amount"?'
    ]
    assert "::error" not in repository.run("compile", "--check").output


def test_a_message_is_never_a_workflow_command(repository):
    repository.write({"models/bad.sql": r"{{ exceptions.raise_compiler_error('100%\n::notice::forged') }}"})
    result = repository.run("compile", "--check", env={"GITHUB_ACTIONS": "true"})
    (command,) = [line for line in result.output.splitlines() if line.lstrip().startswith("::")]
    assert "100%25%0A::notice::forged" in command
