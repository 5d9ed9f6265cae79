"""Putting fetched packages into the install folder: all of them, or none."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from sqlkiln.packages.requirements import PACKAGE_NAME

# What we installed, and so may remove. Anything else in the folder may be the only copy of someone's work.
INSTALLED_FILE = ".installed"


def installed_names(install: Path) -> list[str]:
    record = install / INSTALLED_FILE
    return record.read_bytes().decode(errors="replace").split() if record.is_file() else []


def link_to(source: Path, install: Path, link: Path) -> Path:
    """Makes a link that will lead to a local package once it is moved into the install folder."""
    try:
        link.symlink_to(os.path.relpath(source.resolve(), install.resolve()), target_is_directory=True)
    except (OSError, ValueError):  # Windows allows links only in developer mode, and no relative path across drives
        ours = {install.resolve(), link.parent.resolve()}  # the project may lie inside the package
        shutil.copytree(source, link, ignore=lambda at, names: [n for n in names if Path(at, n).resolve() in ours])
    return link


def replace_all(arriving: Mapping[Path, Path], leaving: Iterable[Path], scratch: Path) -> None:
    """Moves each value of `arriving` to its key, and undoes every move if one fails."""
    moves = [
        (path, scratch / f"old-{index}") for index, path in enumerate({*arriving, *leaving}) if os.path.lexists(path)
    ]
    moves += [(source, path) for path, source in arriving.items()]
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def paths_of(install: Path, names: Iterable[str]) -> set[Path]:
    return {install / name for name in names if PACKAGE_NAME.fullmatch(name)}
