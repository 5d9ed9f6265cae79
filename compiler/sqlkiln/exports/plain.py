"""One file of plain SQL."""

from pathlib import Path

from sqlkiln.diagnostics import error
from sqlkiln.exports.files import write_files
from sqlkiln.exports.release import Release
from sqlkiln.exports.rendering import render

_OPENING = b"-- sqlkiln export"


def plain_sql(release: Release) -> str:
    return render("plain.sql", release)


def write_plain_sql(release: Release, path: Path) -> None:
    if path.exists() and not _is_replaceable(path):
        message = f"{path} exists, and is not an earlier export"
        raise error("out-exists", message, help="give --out the name of a new file, or - for standard output")
    write_files({path.resolve(): plain_sql(release)})


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENING)) in (b"", _OPENING)
