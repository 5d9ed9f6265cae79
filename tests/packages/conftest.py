import re
import subprocess

import pytest
import yaml
from click.testing import CliRunner

from sqlkiln.cli.deps import command
from sqlkiln.diagnostics import ProjectError
from sqlkiln.packages import downloads
from support.hub import loopback_hub
from support.projects import ProjectFolder, files_in


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """No test here can reach another hub, or waits between tries."""
    monkeypatch.setattr(downloads, "RETRY_PAUSES", (0, 0))
    with loopback_hub() as running:
        for name, value in running.environ.items():
            monkeypatch.setenv(name, value)
        yield running


class Installing(ProjectFolder):
    def ask(self, *entries):
        return self.write({"packages.yml": yaml.safe_dump({"packages": list(entries)}, sort_keys=False)})

    def deps(self, *options):
        result = CliRunner().invoke(command, ["--project-dir", str(self.root), *options], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    def refusal(self):
        """The errors of a run that must fail, and change nothing."""
        before = files_in(self.root.parent), sorted(self.root.iterdir())
        with pytest.raises(ProjectError) as refused:
            self.deps()
        assert (files_in(self.root.parent), sorted(self.root.iterdir())) == before
        return str(refused.value)

    @property
    def versions(self):
        macros = self.root.glob("dbt_packages/*/macros/version.sql")
        return {path.parts[-3]: re.search("'(.*)'", path.read_text())[1] for path in macros}

    @property
    def lock(self):
        return (self.root / "package-lock.yml").read_text()


@pytest.fixture
def project(tmp_path):
    return Installing(tmp_path / "project")


class Repository(ProjectFolder):
    def __init__(self, root):
        self.root = root
        self.url = root.as_uri()
        root.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *settings, *arguments], cwd=self.root, text=True).strip()

    def commit(self, files, tag=None):
        self.write(files).git("add", ".")
        self.git("commit", "-m", "Change")
        if tag:
            self.git("tag", "-a", tag, "-m", tag)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")
