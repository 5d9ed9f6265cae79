"""How `diff` gets the earlier version out of git."""

import hashlib
import os
import shutil

import pytest

from support.projects import files_in

CUSTOMERS = "models/stg_customers.sql"
REMOVED = {"stg_customers": ["column-removed"]}
EXTRA = {CUSTOMERS: "select id, name, email from {{ source('crm', 'customers') }}\n"}
PACKAGE = {
    "dbt_project.yml": "name: tools\n",
    "macros/answer.sql": "{% macro answer() %}42{% endmacro %}",
}
USES_PACKAGE = {"models/answers.sql": "select {{ tools.answer() }} as answer\n"}


def below(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def drop_a_column(repository):
    repository.edit(CUSTOMERS, ", email", "")


def test_nothing_is_written(repository):
    repository.write(EXTRA).commit()
    drop_a_column(repository)
    repository.write({"models/staged.sql": "select 1 as id"}).git("add", "models/staged.sql")
    repository.write({"models/untracked.sql": "select 2 as id"})
    before = files_in(repository.top)
    assert repository.findings() == REMOVED | {"staged": ["relation-added"], "untracked": ["relation-added"]}
    assert files_in(repository.top) == before


@pytest.mark.slow
def test_the_cache_changes_no_answer(repository):
    repository.write(EXTRA).commit().ok("compile")
    drop_a_column(repository)
    repository.edit("seeds/raw_orders.csv", "450", "4.5").ok("compile")
    assert repository.report("HEAD") == repository.report("HEAD", "--no-cache")
    assert repository.findings()["raw_orders"] == ["column-retyped", "data-changed"]


def test_a_project_in_a_folder_as_a_git_hook_sees_it(new_repository, monkeypatch):
    repository = new_repository("data/dbt é").write(EXTRA).commit()
    drop_a_column(repository)
    monkeypatch.setenv("GIT_DIR", ".git")
    assert repository.findings() == REMOVED


@pytest.mark.slow
def test_a_project_that_moved(new_repository):
    repository = new_repository("old").write(EXTRA).commit()
    repository.root = repository.root.rename(repository.top / "new")
    drop_a_column(repository)
    assert repository.findings() == REMOVED


def test_a_base_with_no_project(repository):
    repository.git("commit", "--allow-empty", "--message=Start")
    found = repository.findings()
    assert found["revenue"] == found["raw_orders"] == ["relation-added"]


@pytest.mark.slow
def test_attributes_neither_hide_nor_rewrite_a_file(repository):
    attributes = "models/stg_customers.sql export-ignore\nmodels/stamp.sql export-subst\n*.sql text eol=crlf\n"
    repository.write(EXTRA | {".gitattributes": attributes, "models/stamp.sql": "select '$Format:%H$' as id\r\n"})
    drop_a_column(repository.commit())
    assert repository.findings() == REMOVED


@pytest.mark.parametrize("is_absolute", [False, True])
@pytest.mark.parametrize("target", ["common", "common/extra.sql"])
@pytest.mark.slow
def test_a_link_leads_to_the_earlier_file(new_repository, target, is_absolute):
    repository = new_repository("project").write({"../common/extra.sql": "select 1 as a, 2 as b"})
    link = repository.root / "models" / os.path.basename(target)  # noqa: PTH119
    link.symlink_to(repository.top / target if is_absolute else f"../../{target}")
    repository.commit().write({"../common/extra.sql": "select 1 as a"})
    assert repository.findings() == {"extra": ["column-removed"]}


@pytest.mark.slow
def test_a_link_out_of_the_repository_and_one_that_loops(repository):
    repository.write({"../outside/extra.sql": "select 1 as a"})
    (repository.root / "models/outside").symlink_to("../../outside")
    (repository.root / "models/loop").symlink_to("loop")
    assert repository.commit().findings() == {}


@pytest.mark.slow
def test_models_outside_the_projects_folder(new_repository):
    repository = new_repository("project").write({"../common/extra.sql": "select 1 as a, 2 as b"})
    repository.edit("dbt_project.yml", "vars:", "model-paths: [models, ../common]\nvars:").commit()
    assert repository.write({"../common/extra.sql": "select 1 as a"}).findings() == {"extra": ["column-removed"]}


@pytest.mark.slow
def test_packages_and_a_profile_that_git_ignores(repository):
    listed = {"packages.yml": "packages:\n  - package: acme/tools\n    version: 1.0.0\n"}
    repository.write(EXTRA | USES_PACKAGE | listed | below("dbt_packages/tools", PACKAGE))
    drop_a_column(repository.write({".gitignore": "dbt_packages/\nprofiles.yml\n"}).commit())
    assert repository.findings() == REMOVED

    repository.edit("packages.yml", "1.0.0", "2.0.0")
    assert repository.findings() == REMOVED | {"shop": ["packages-changed"]}

    shutil.rmtree(repository.root / "dbt_packages")
    found = repository.write({"packages.yml": None, "models/answers.sql": None}).findings()
    assert (found["shop"], found["answers"]) == (["packages-changed", "base-errors"], ["relation-removed"])


@pytest.mark.slow
def test_a_local_package_is_taken_from_the_commit(new_repository):
    repository = new_repository("project").write({"../.gitignore": "dbt_packages/\n"})
    repository.write(USES_PACKAGE | below("../tools", PACKAGE) | {"packages.yml": "packages:\n  - local: ../tools\n"})
    repository.ok("deps")
    repository.commit().edit("../tools/macros/answer.sql", "42", "43")
    (change,) = repository.report()["changes"]
    assert (change["name"], change["causes"]) == ("answers", [{"kind": "macro", "name": "tools.answer"}])


@pytest.mark.slow
def test_a_submodule_is_taken_from_the_commit(repository):
    repository.write(USES_PACKAGE | below("dbt_packages/tools", PACKAGE))
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--message=Tools"]):
        repository.git("-C", "dbt_packages/tools", *command)
    repository.commit().edit("dbt_packages/tools/macros/answer.sql", "42", "43")
    assert repository.findings() == {"answers": ["values-changed"]}


@pytest.mark.slow
def test_a_seed_in_large_file_storage(repository):
    seed = "seeds/raw_orders.csv"
    data = (repository.root / seed).read_bytes()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize 1\n"
    assert repository.write({seed: pointer}).commit().write({seed: data}).findings() == {}
    assert repository.edit(seed, "450", "451").findings() == {"shop": ["base-incomplete"]}


@pytest.mark.slow
def test_a_committed_profile_is_part_of_the_change(repository):
    repository.commit().edit("profiles.yml", "shop, schema: analytics", "shop, schema: marts")
    assert repository.findings()["revenue"] == ["relation-renamed"]


@pytest.mark.slow
def test_three_dots_mean_where_the_branch_began(repository):
    repository.commit().git("branch", "topic")
    repository.write({"models/later.sql": "select 1 as id"}).commit().git("switch", "topic")
    assert repository.findings("main") == {"later": ["relation-removed"]}
    assert repository.findings("main...") == {}


@pytest.mark.parametrize("ref", ["nowhere", "--output=stolen", "--all", "", "HEAD:models", "HEAD..HEAD", "^HEAD"])
def test_a_ref_that_is_no_commit(repository, ref):
    before = files_in(repository.commit().top)
    result = repository.diff("--", ref)
    assert result.exit_code == 2
    assert f'git finds no commit "{ref}"' in result.output
    assert files_in(repository.top) == before


def test_outside_a_repository(repository, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repository.top.parent))
    shutil.rmtree(repository.top / ".git")
    result = repository.diff("HEAD")
    assert (result.exit_code, result.output[:10]) == (2, "error[git]")


def test_a_base_that_cannot_be_read_passes_no_gate(repository):
    repository.edit("dbt_project.yml", "name: shop", "name: [").commit().edit("dbt_project.yml", "[", "shop")
    result = repository.diff("HEAD")
    assert result.exit_code == 2
    assert "cannot be read at HEAD" in result.output
    assert "dbt_project.yml:" in result.output
