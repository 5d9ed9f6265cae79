import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.projects import ProjectFolder, sqlkiln

SHOP = Path(__file__).with_name("shop")


class Repository(ProjectFolder):
    """A git repository with a copy of the shop project in it, not yet committed."""

    def __init__(self, top, place="."):
        self.top, self.root = top, top / place
        shutil.copytree(SHOP, self.root)
        (top / ".gitignore").write_text("target/\n")
        self.git("init", "--quiet", "--initial-branch=main", "--template=")

    def git(self, *args, check=True):
        done = subprocess.run(["git", *map(str, args)], cwd=self.top, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=A change")
        return self

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        return self.write({name: text.replace(old, new)})

    def diff(self, *args):
        return sqlkiln("diff", "--project-dir", self.root, *args)

    def report(self, *args):
        result = self.diff(*(args or ["HEAD"]), "--format", "json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def findings(self, *args):
        """The codes of the findings, by the name of what changed."""
        changes = self.report(*args)["changes"]
        return {change["name"]: [finding["code"] for finding in change["findings"]] for change in changes}


@pytest.fixture
def new_repository(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "GITHUB_", "DBT_"))]:
        monkeypatch.delenv(name)
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n[gc]\nauto = 0\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return lambda place=".", name="repository": Repository(tmp_path / name, place)


@pytest.fixture
def repository(new_repository):
    return new_repository()
