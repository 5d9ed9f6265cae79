"""The recipes on the manual's review page, run as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.databases import program
from support.projects import REPOSITORY

PAGE = (REPOSITORY / "site/docs/review.md").read_text()
WORKFLOW, HOOKS = ".github/workflows/review.yml", ".pre-commit-config.yaml"


def listing(title):
    return re.search(rf'```yaml title="{re.escape(title)}"\n(.*?)```', PAGE, re.DOTALL)[1]


def installed(name):
    return program(name) or pytest.skip(f"{name} is not installed")


def run(repository, *command, **variables):
    environ = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(
        command, cwd=repository.top, env=environ, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_the_example_is_real_output():
    assert (Path(__file__).parent / "cases/unknown/macro_changed/expected.txt").read_text() in PAGE


@pytest.mark.slow
def test_the_workflow_passes_actionlint(repository):
    actionlint = installed("actionlint")
    linted = run(repository.write({WORKFLOW: listing(WORKFLOW)}), actionlint, WORKFLOW)
    assert linted.returncode == 0, linted.stdout
    assert run(repository.edit(WORKFLOW, "github.token", "github.tokn"), actionlint, WORKFLOW).returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize(("column", "status"), [("as total, min(c.id) as id", 0), ("as spent, 0 as total", 1)])
def test_the_workflows_steps_on_a_merge_commit(repository, tmp_path, column, status):
    repository.ok("compile")
    repository.commit().git("switch", "--create", "topic")
    repository.edit("models/revenue.sql", "as total", column).ok("compile")
    repository.commit().git("switch", "main")
    repository.git("merge", "--no-ff", "--no-edit", "topic")
    job, summary = yaml.safe_load(listing(WORKFLOW))["jobs"]["review"], tmp_path / "summary.md"
    variables = job["env"] | {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
    scripts = [step["run"] for step in job["steps"] if step.get("run", "").startswith("sqlkiln")]
    results = [run(repository, "bash", "-e", "-c", script, **variables) for script in scripts]
    assert [result.returncode for result in results] == [0, 0, status], results
    assert ("1 breaking" if status else "1 safe") in summary.read_text()


@pytest.mark.slow
def test_the_hooks_through_pre_commit(repository, tmp_path):
    pre_commit = installed("pre-commit")

    def status(*arguments):
        repository.git("add", "--all")
        return run(repository, pre_commit, *arguments, PRE_COMMIT_HOME=str(tmp_path / "home")).returncode

    repository.write({HOOKS: listing(HOOKS)}).ok("compile")
    assert status("run") == 0
    repository.edit("macros/dollars.sql", "100.0", "10.0")
    assert status("run") == 1

    # The offered hooks, with this environment's sqlkiln in place of one that pre-commit would install.
    offered = REPOSITORY / ".pre-commit-hooks.yaml"
    assert status("validate-manifest", offered) == 0
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load(offered.read_text())]
    repository.write({HOOKS: yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]})})
    assert [status("run", f"sqlkiln-{id}") for id in ("check", "compile", "check")] == [1, 1, 0]
