"""Installed outside the checkout, sqlkiln builds the example."""

import shutil
import subprocess
import sys

import pytest

from support.databases import program
from support.projects import EXAMPLE, REPOSITORY

pytestmark = pytest.mark.slow


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_builds_the_example(tmp_path, origin):
    if not (uv := program("uv")):
        pytest.skip("uv is not installed")
    if origin == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path, folder=REPOSITORY)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        commit = run("git", "rev-parse", "HEAD", folder=REPOSITORY).strip()
        requirement = f"git+{REPOSITORY.as_uri()}@{commit}"
    run(uv, "venv", "--python", sys.executable, "env", folder=tmp_path)
    run(uv, "pip", "install", "--python", "env", requirement, folder=tmp_path)
    project = shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("target", "*.duckdb*"))
    programs = tmp_path / "env" / "bin"
    assert "ERROR=0" in run(programs / "sqlkiln", "build", folder=project)
    assert "ERROR=0" in run(programs / "sqlkiln-apply", "bundle/dev", "--url", "duckdb:///other.duckdb", folder=project)
    run(programs / "sqlkiln", "compile", "--target", "prod", "--check", folder=project)
    run(programs / "sqlkiln", "docs", "generate", folder=project)
    run(programs / "sqlkiln", "init", "fresh", folder=tmp_path)
    assert "PASS=6" in run(programs / "sqlkiln", "build", folder=tmp_path / "fresh")
