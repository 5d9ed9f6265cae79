"""The configs that only PostgreSQL has."""

import re
from collections.abc import Mapping
from typing import Any

OPTION_KEYS = frozenset({"indexes", "unlogged", "on_configuration_change"})

_INDEX_KEYS = ("columns", "unique", "type")
_ON_CHANGE = ("apply", "continue", "fail")


def read_options(config: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from their defaults."""
    options: dict[str, Any] = {}
    if indexes := config.get("indexes"):
        if not isinstance(indexes, list | tuple):
            raise ValueError("`indexes` must be a list, such as [{columns: [id], unique: true}]")
        options["indexes"] = [_index(index) for index in indexes]
    if _flag(config, "unlogged"):
        options["unlogged"] = True
    on_change = config.get("on_configuration_change") or "apply"
    if on_change not in _ON_CHANGE:
        raise ValueError(f"`on_configuration_change` must be apply, continue or fail, not {on_change!r}")
    if on_change != "apply":
        options["on_configuration_change"] = on_change
    return options


def _index(index: object) -> dict[str, Any]:
    if not isinstance(index, Mapping):
        raise ValueError(f"each of `indexes` must be a mapping, such as {{columns: [id]}}, not {index!r}")
    for key in index:
        if key not in _INDEX_KEYS:
            raise ValueError(f"an index takes `columns`, `unique` and `type`, not `{key}`")
    columns, method = index.get("columns"), index.get("type")
    if not columns or not isinstance(columns, list | tuple) or not all(isinstance(name, str) for name in columns):
        raise ValueError("an index needs `columns`, a list of column names or expressions")
    if method is not None and not (isinstance(method, str) and re.fullmatch(r"\w+", method)):
        raise ValueError(f"an index's `type` must name a method, such as btree, hash or gin, not {method!r}")
    return {"columns": list(columns), "unique": _flag(index, "unique"), "type": method}


def _flag(config: Mapping[str, Any], key: str) -> bool:
    value = config.get(key)
    if value not in (None, True, False):
        raise ValueError(f"`{key}` must be true or false, not {value!r}")
    return bool(value)
