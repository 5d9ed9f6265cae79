"""Writes a bundle into its folder, touching only the files that differ and only those that are ours."""

import contextlib
import json
import os
import re
import tempfile
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct

from sqlkiln.bundling.bundle import Bundle
from sqlkiln.compilation.node_scripts import safe_file_name
from sqlkiln.compilation.results import CompiledProject
from sqlkiln.diagnostics import Location, ProjectError, error
from sqlkiln_apply import manifest

_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/])*"'
_STEP_FILE = rf'"file":\s*({_STRING})'


class Changes(Struct, frozen=True):
    written: dict[str, bytes]  # new or different
    removed: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.written or self.removed)


def default_folder(project: CompiledProject) -> Path:
    return project.root / "bundle" / safe_file_name(project.target_name)


def partial_folder(project: CompiledProject) -> Path:
    """A selection goes here unless it is told where, so that it never cuts the committed bundle down."""
    return project.scratch / "sqlkiln" / "selection" / safe_file_name(project.target_name)


def changes(bundle: Bundle, folder: Path) -> Changes:
    wanted = ((path, text.encode() if isinstance(text, str) else text) for path, text in bundle.files.items())
    if not _holds_anything(folder):
        return Changes(dict(wanted), ())
    base = f"{folder}{os.sep}"
    written = {path: data for path, data in wanted if not _same(base + path, data)}
    listed = _listed_files(folder, written[manifest.FILE].decode()) if manifest.FILE in written else ()
    gone = (path for path in listed if path not in bundle.files)
    return Changes(written, tuple(sorted(path for path in gone if os.path.lexists(base + path))))


def write_bundle(bundle: Bundle, folder: Path) -> Changes:
    try:
        found = changes(bundle, folder)
        if not _holds_anything(folder):
            # The manifest comes first, so that a folder left half-written is still known as ours.
            _write(folder, {manifest.FILE: found.written[manifest.FILE]})
            _write(folder, found.written)
        elif found:
            _replace(found, folder)
        return found
    except OSError as problem:
        at = Location(str(problem.filename or folder))
        raise error("cannot-write", f"cannot write the bundle: {problem.strerror}", at) from None


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for parent in {path.rpartition("/")[0] for path in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        with open(f"{folder}/{path}", "wb") as file:  # noqa: PTH123 - twice pathlib's speed
            file.write(data)


def _replace(found: Changes, folder: Path) -> None:
    """Every file is written aside first, so a full disk leaves the old bundle whole. The manifest moves in last."""
    for parent in {path.rpartition("/")[0] for path in (*found.written, *found.removed)}:
        if not (folder / parent).resolve().is_relative_to(folder.resolve()):
            raise error(
                "cannot-write", "this link leads out of the bundle", Location(str(folder / parent)), "remove it"
            )
    with tempfile.TemporaryDirectory(dir=folder, prefix=".sqlkiln-") as staging:
        _write(Path(staging), found.written)
        for path in found.removed:
            (folder / path).unlink(missing_ok=True)
        for path in found.written:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, path).replace(folder / path)
    for path in found.removed:
        with contextlib.suppress(OSError):
            for above in Path(path).parents[:-1]:
                (folder / above).rmdir()


def _holds_anything(folder: Path) -> bool:
    """Raises if what it holds is not a bundle."""
    if (folder / manifest.FILE).is_file():
        return True
    if folder.exists() and (
        not folder.is_dir() or {entry.name for entry in folder.iterdir()} - {".gitkeep", ".DS_Store"}
    ):
        raise _not_a_bundle(folder)
    return False


def _same(path: str, data: bytes) -> bool:
    """A checkout with CRLF line endings is the same bundle."""
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            found = os.read(descriptor, 2 * len(data) + 1)  # half the cost of a file object, and there are thousands
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return found == data or found.replace(b"\r\n", b"\n") == data


def _listed_files(folder: Path, new_text: str) -> set[str]:
    """At least those that the new manifest lacks. Read as text, so that a compile resolves a merge's conflicts."""
    text = (folder / manifest.FILE).read_text(encoding="utf-8", errors="replace")
    format = re.match(r'\ufeff?\{\s*"format":\s*(\d+),', text)
    if not format or '"setup_checksum"' not in text:
        raise _not_a_bundle(folder)
    if int(format[1]) > manifest.FORMAT:
        raise error("newer-bundle", f"a newer sqlkiln wrote the bundle in {folder}", help="upgrade sqlkiln")
    others = re.findall(_STRING, text[text.find('"files":') + len('"files":') : text.find('"steps":')])
    old_lines = "\n".join(old for old, new in zip_longest(text.split("\n"), new_text.split("\n")) if old and old != new)
    paths = json.loads(f"[{','.join([*others, *re.findall(_STEP_FILE, old_lines)])}]")
    return {path for path in paths if not re.search(r"^/|^\w:|\\|(^|/)\.\.?(/|$)|^$", path)}


def _not_a_bundle(folder: Path) -> ProjectError:
    return error(
        "not-a-bundle", f"{folder} is not empty and is not a bundle", help="name a new or empty folder with --out"
    )
