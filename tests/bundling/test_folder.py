import json

from support.projects import files_in


def test_only_files_that_the_manifest_listed_are_removed(project):
    project.write(
        {"models/deep/old.sql": "select 1", "analyses/old.sql": "select 1", "models/kept.sql": "select 1"}
    ).ok("compile")
    (project.bundle / "models" / "NOTES.md").write_text("mine")
    project.write({"models/deep/old.sql": None, "analyses/old.sql": None}).ok("compile")
    assert set(files_in(project.bundle)) == {
        "apply.sql",
        "manifest.json",
        "setup.sql",
        "models/kept.sql",
        "models/NOTES.md",
    }
    assert not (project.bundle / "models" / "deep").exists()


def test_a_failed_compile_leaves_the_bundle_as_it_was(project):
    project.write({"models/a.sql": "select 1"}).ok("compile")
    before = files_in(project.bundle)
    assert (
        project.write({"models/a.sql": "select 2", "models/b.sql": "{{ ref('gone') }}"}).run("compile").exit_code == 2
    )
    assert files_in(project.bundle) == before


def test_a_folder_that_is_not_a_bundle_is_refused(project):
    project.write({"models/a.sql": "select 1", "dbt_output/manifest.json": '{"metadata": {}, "nodes": {}}'})
    for name in ("models", "dbt_output", "profiles.yml"):
        before = files_in(project.root / name)
        result = project.run("compile", "--out", project.root / name)
        assert (result.exit_code, files_in(project.root / name)) == (2, before)
        assert "not a bundle" in result.output


def test_a_manifest_cannot_have_a_file_outside_the_bundle_removed(project):
    project.write({"models/a.sql": "select 1"}).ok("compile")
    manifest = json.loads((project.bundle / "manifest.json").read_text())
    manifest["files"] += ["../../profiles.yml", str(project.root / "dbt_project.yml")]
    (project.bundle / "manifest.json").write_text(json.dumps(manifest))
    project.ok("compile")
    project.ok("compile", "--check")


def test_a_hand_edit_is_found_and_undone(project):
    project.write({"models/a.sql": "select 1"}).ok("compile")
    before = files_in(project.bundle)
    (project.bundle / "models" / "a.sql").write_text("drop table x;")
    result = project.run("compile", "--check")
    assert result.exit_code == 1
    assert "-drop table x;" in result.stdout
    project.ok("compile")
    assert files_in(project.bundle) == before


def test_a_selection_never_cuts_the_committed_bundle_down(project):
    project.write({"models/a.sql": "select 1", "models/b.sql": "select 2"}).ok("compile")
    before = files_in(project.bundle)
    assert "1 step" in project.ok("compile", "--select", "a").stdout
    assert files_in(project.bundle) == before
