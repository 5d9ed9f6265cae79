"""The bundle under git's merge."""

import pytest

from support.projects import files_in

pytestmark = pytest.mark.slow


def model(name, parent="stg_orders", config=""):
    return {
        f"models/{name}.sql": f"{config}select id from {{{{ ref('{parent}') }}}}\n",
        f"models/{name}.yml": f"models:\n  - name: {name}\n    columns:\n      - {{name: id, data_tests: [unique]}}\n",
    }


def merge(repository, ours, theirs, base):
    """The files in conflict, after two branches that each compiled their change."""
    repository.write(base).ok("compile")
    repository.commit().git("branch", "theirs")
    for files, next_branch in ((ours, "theirs"), (theirs, "main")):
        repository.write(files).ok("compile")
        repository.commit().git("switch", next_branch)
    repository.git("merge", "theirs", check=False)
    return repository.git("diff", "--name-only", "--diff-filter=U").stdout.split()


def test_unrelated_models_merge_into_the_bundle_that_a_compile_gives(repository):
    assert merge(repository, model("audit"), model("margins", "raw_orders"), model("lines") | model("zones")) == []
    repository.ok("compile", "--check")


def test_models_of_one_parent_merge_if_another_sorts_between_them(repository):
    assert merge(repository, model("audit"), model("margins"), model("lines") | model("zones")) == []
    repository.ok("compile", "--check")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (model("next_a"), model("next_b")),
        (model("next_a") | dict.fromkeys(model("old")), model("next_b", config="{{ config(schema='b') }}")),
    ],
    ids=["neighbours", "one also removes a model"],
)
def test_compiling_again_resolves_a_conflict(repository, ours, theirs, tmp_path):
    conflicts = merge(repository, ours, theirs, model("old"))
    assert "bundle/prod/manifest.json" in conflicts
    assert all(path.startswith("bundle/") for path in conflicts)
    assert repository.run("compile", "--check").exit_code == 1
    repository.ok("compile")
    repository.ok("compile", "--out", tmp_path / "fresh")
    assert files_in(repository.root / "bundle/prod") == files_in(tmp_path / "fresh")


def test_a_new_model_changes_three_files(repository):
    repository.ok("compile")
    repository.commit().write({"models/extra.sql": "select id from {{ ref('stg_orders') }}"}).ok("compile")
    rows = [
        line.split() for line in repository.commit().git("diff", "--numstat", "HEAD^", "bundle").stdout.splitlines()
    ]
    assert [path.removeprefix("bundle/prod/") for *_, path in rows] == [
        "apply.sql",
        "manifest.json",
        "models/extra.sql",
    ]
    assert sum(int(added) + int(removed) for added, removed, _ in rows) < 25
