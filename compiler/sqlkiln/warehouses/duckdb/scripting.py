"""What the script templates need from Python."""

from collections.abc import Callable, Mapping
from typing import Any

OPTION_KEYS: frozenset[str] = frozenset()
RUN_VALUES: Mapping[str, str] = {}
FILTERS: Mapping[str, Callable[..., Any]] = {}


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def read_options(config: Mapping[str, Any]) -> dict[str, Any]:
    return {}
