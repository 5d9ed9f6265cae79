"""The shapes that the lists and mappings of a properties entry must have. Other keys and plain values pass."""

import re
from typing import Any, TypedDict

import msgspec

from sqlkiln.diagnostics import Location, error
from sqlkiln.project.yaml_files import Document

_Mapping = dict[Any, Any] | None
_List = list[Any] | None
_WORDS = {"object": "a mapping", "array": "a list", "str": "text", "null": "empty"}


class _Described(TypedDict, total=False):
    config: _Mapping
    tests: _List
    data_tests: _List
    constraints: list[dict[Any, Any]] | None
    quoting: _Mapping


class _Relation(_Described, total=False):
    columns: list[_Described] | None


class _Overrides(TypedDict, total=False):
    macros: _Mapping
    vars: _Mapping
    env_vars: _Mapping


class _Entry(_Relation, total=False):
    tables: list[_Relation] | None
    versions: list[_Relation] | dict[Any, Any] | None
    arguments: list[dict[Any, Any]] | None
    given: list[dict[Any, Any]] | None
    expect: _Mapping
    overrides: _Overrides | str | None


def check_shape(document: Document, entry: dict[Any, Any], line: int) -> None:
    try:
        msgspec.convert(entry, _Entry)
    except msgspec.ValidationError as problem:
        wanted, _, path = str(problem).partition(" - at ")
        container: Any = entry
        key: Any = "this entry"
        for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
            step = name or int(index)
            line = document.at(container, step).line or line
            key, container = name or f"each item of {key}", container[step]
        kind = re.search(r"Expected `(\w+)", wanted)
        message = f"{key} must be {_WORDS.get(kind[1] if kind else '', 'of another kind')}"
        help = "start each item with a dash" if kind and kind[1] == "array" else "check the indentation below it"
        raise error("invalid-properties", message, Location(document.path, line), help) from None
