"""Finding and reading a project's files."""

import os
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit

from sqlkiln.diagnostics import Location, error
from sqlkiln.limits import MAX_SOURCE_BYTES


def decode(data: bytes) -> str:
    """Latin-1 takes the five bytes that Windows-1252 lacks, so that no guess is ever made."""
    return (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup) or ""


def read_bytes(root: Path, path: str, limit: int = MAX_SOURCE_BYTES) -> bytes:
    try:
        with open(os.path.join(root, path), "rb", buffering=0) as file:  # noqa: PTH118, PTH123 - twice pathlib's speed
            if os.fstat(file.fileno()).st_size > limit:
                message = f"the file is larger than the limit of {limit // 2**20} MB"
                raise error("file-too-large", message, Location(path), "split it, or load the data another way")
            return file.readall()
    except OSError as problem:
        raise error("unreadable-file", f"cannot read the file: {problem.strerror}", Location(path)) from None


def source_text(data: bytes) -> str:
    """The same however the file's lines end."""
    return decode(data).replace("\r\n", "\n").replace("\r", "\n")


def read_text(root: Path, path: str) -> str:
    return source_text(read_bytes(root, path))


def walk(root: Path, folder: str) -> Iterator[str]:
    """The files below a folder, in the same order on every system, without editors' hidden and backup files."""
    base = str(root / folder)
    seen: set[str] = set()
    for current, folders, names in os.walk(base, followlinks=True):
        real = os.path.realpath(current)
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith("."))
        if real not in seen:
            seen.add(real)
            prefix = (folder + current[len(base) :].replace(os.sep, "/") + "/").removeprefix("./")
            yield from (prefix + name for name in sorted(names) if not name.startswith((".", "#", "~")))
