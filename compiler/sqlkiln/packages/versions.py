"""Version numbers and ranges, as packages spell them."""

import re
from collections.abc import Iterable

from semver import Version

_BOUND = re.compile(r"\s*(>=|<=|==|>|<|=)?\s*v?([0-9]+\.[0-9]+\.[0-9]+)(?:-?([0-9A-Za-z][\w.-]*))?(?:\+[\w.-]+)?\s*")

Bound = tuple[str, Version]


def parse_bound(text: str) -> Bound | None:
    parts = _BOUND.fullmatch(text)
    if parts is None:
        return None
    major, minor, patch = map(int, parts[2].split("."))
    return "==" if parts[1] in (None, "=") else parts[1], Version(major, minor, patch, parts[3])


def parse_range(given: object) -> tuple[Bound, ...] | None:
    """Reads a bound, several with commas, or a list of them. None if any is not one."""
    texts = [text for item in (given if isinstance(given, list) else [given]) for text in str(item).split(",")]
    bounds = tuple(filter(None, map(parse_bound, texts)))
    return bounds if bounds and len(bounds) == len(texts) else None


def allows(bounds: Iterable[Bound], version: Version) -> bool:
    return all(version.match(f"{operator}{limit}") for operator, limit in bounds)


def show(bounds: Iterable[Bound]) -> str:
    return ", ".join(f"{operator.removeprefix('==')}{limit}" for operator, limit in bounds)
