"""Each folder in cases/VERDICT/ is one change to the shop project.

`before/` is laid over the project and committed. Then `after/` is laid over that, and the files in `removed.txt` go.
SQLKILN_UPDATE_GOLDEN=1 rewrites each `expected.*`. It cannot change a verdict, which is the parent folder's name.
"""

import os
import shutil
from pathlib import Path

import pytest

CASES = sorted(Path(__file__).with_name("cases").glob("*/*"))
FORMATS = {".txt": "text", ".md": "markdown", ".json": "json"}
each_case = pytest.mark.parametrize(
    "case",
    [pytest.param(case, marks=[pytest.mark.slow] * (case.parent.name == "unknown")) for case in CASES],
    ids=lambda case: f"{case.parent.name}-{case.name}",
)


def play(case, repository):
    def lay_over(folder):
        if folder.is_dir():
            shutil.copytree(folder, repository.root, dirs_exist_ok=True)

    lay_over(case / "before")
    repository.commit()
    lay_over(case / "after")
    if (case / "removed.txt").is_file():
        repository.write(dict.fromkeys((case / "removed.txt").read_text().split()))


@each_case
def test_case(case, repository):
    play(case, repository)
    for expected in {case / "expected.txt", *case.glob("expected.*")}:
        result = repository.diff("main", "--format", FORMATS[expected.suffix], "--fail-on", "breaking")
        assert result.exit_code == (case.parent.name == "breaking"), result.output
        output = result.stdout
        if expected.suffix == ".json":
            output = output.replace(repository.git("rev-parse", "main").stdout.strip(), "COMMIT")
        elif expected.suffix == ".txt":
            assert output.startswith(case.parent.name) or (case.parent.name, output[:9]) == ("safe", "No change")
        if os.environ.get("SQLKILN_UPDATE_GOLDEN") == "1":
            expected.write_text(output)
        assert output == expected.read_text()


@pytest.mark.slow
@each_case
def test_the_verdict_is_the_same_on_duckdb(case, repository):
    play(case, repository)
    has_no_effect = case.name.startswith("grant_")  # DuckDB has no roles
    assert repository.report("main", "--target", "dev")["verdict"] == ("safe" if has_no_effect else case.parent.name)
