"""Finding and reading a project's files."""

import os
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit

from sqlkiln.diagnostics import Location, error
from sqlkiln.limits import MAX_SOURCE_BYTES


def decode(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_bytes(root: Path, path: str, limit: int = MAX_SOURCE_BYTES) -> bytes:
    try:
        with open(os.path.join(root, path), "rb", buffering=0) as file:  # noqa: PTH118, PTH123 - twice pathlib's speed
            if os.fstat(file.fileno()).st_size > limit:
                message = f"the file is larger than the limit of {limit // 2**20} MB"
                raise error("file-too-large", message, Location(path), "split it, or load the data another way")
            return file.readall()
    except OSError as problem:
        raise error("unreadable-file", f"cannot read the file: {problem.strerror}", Location(path)) from None


def read_text(root: Path, path: str) -> str:
    """A source file's text, the same however its lines end."""
    return decode(read_bytes(root, path)).replace("\r\n", "\n").replace("\r", "\n")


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
