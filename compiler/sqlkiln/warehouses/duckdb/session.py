"""The keys of a profile that become statements in setup.sql."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct


class _Extension(Struct, frozen=True):
    name: str
    repo: str


class _Secret(Struct, frozen=True):
    type: str
    name: str | None = None
    persistent: bool | None = None


class _Attachment(Struct, frozen=True):
    path: str
    alias: str | None = None
    type: str | None = None
    secret: str | None = None
    read_only: bool = False
    options: dict[str, Any] | None = None


_SHAPES: Mapping[str, Any] = {
    "extensions": list[str | _Extension],
    "settings": dict[str, str | int | float | bool | list[str]],
    "attach": list[_Attachment],
    "secrets": list[_Secret],
}


def read_session(output: Mapping[str, Any]) -> dict[str, Any]:
    """Raises ValueError for a key of the wrong shape."""
    session = {key: output[key] for key in _SHAPES if output.get(key)}
    for key, value in session.items():
        try:
            msgspec.convert(value, _SHAPES[key])
        except msgspec.ValidationError as problem:
            raise ValueError(f"`{key}` is not as dbt-duckdb takes it: {str(problem).replace('$', key)}") from None
    return session
