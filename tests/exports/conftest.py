import pytest
from click.testing import CliRunner

from sqlkiln.cli.export import command


@pytest.fixture
def export():
    """Runs `sqlkiln export` and gives its output. A user's mistake is raised."""

    def export(bundle, form, out, *options):
        arguments = [str(each) for each in (bundle, "--format", form, "--out", out, *options)]
        result = CliRunner().invoke(command, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return export
