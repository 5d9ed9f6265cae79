"""What the script templates need from Python."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from sqlkiln import sql_text
from sqlkiln.warehouses import fragments
from sqlkiln.warehouses.bigquery import column_types
from sqlkiln.warehouses.bigquery.syntax import SYNTAX, quoted_name, text_literal, unquoted_name
from sqlkiln.warehouses.plans import RelationPlan, StoredName

# Script variables. The setup or the driver declares the first two, and a microbatch's script the others.
RUN_VALUES = {name: f"sqlkiln_{name}" for name in ("invocation_id", "run_started_at", "batch_start", "batch_end")}

_SLOT = "\0"
_LIST_SIZE = fragments.ListSize(mean_rows=512, min_bytes=200_000, max_bytes=400_000)  # a job's text may have 1 MB

embeddable = partial(fragments.embeddable, syntax=SYNTAX)
expressions = partial(fragments.expressions, syntax=SYNTAX)


def _code(sql: str) -> str:
    return sql_text.masked(sql, SYNTAX)


def _is_balanced(code: str) -> bool:
    return code.count("(") + code.count("[") == code.count(")") + code.count("]")


def mentions(sql: str, pattern: str) -> bool:
    """Outside strings and comments."""
    return bool(re.search(pattern, _code(sql), re.IGNORECASE))


def as_structs(query: str) -> str | None:
    """The query with each row as one struct, or None unless it is a single SELECT."""
    code = _code(query)
    selects = re.finditer(r"(?i)\bselect\b(?:\s+(?:distinct|all)\b)?+(?!\s+as\b)", code)
    outer = [found.end() for found in selects if _is_balanced(code[: found.start()])]
    if len(outer) != 1 or re.search(r"(?i)\|>|\b(union|intersect|except)\s+(all|distinct)\b", code):
        return None
    return f"{query[: outer[0]]} as struct{query[outer[0] :]}"


def catalog(relation: StoredName, view: str) -> str:
    return f"{quoted_name(relation.database)}.{quoted_name(relation.schema)}.INFORMATION_SCHEMA.{view}"


def beside(relation: StoredName, role: str) -> StoredName:
    """A working table in the relation's dataset."""
    parts = (relation.database, relation.schema, f"{relation.name}__sqlkiln_{role}")
    return StoredName(*parts, ".".join(map(quoted_name, parts)))


def layout(plan: RelationPlan) -> str:
    """The partitioning and clustering columns, as the scripts read them from the catalog."""
    partitioning = plan.options.get("partition_by")
    roles = {partitioning.field.lower(): "p"} if partitioning else {}
    for place, name in enumerate(plan.options.get("cluster_by", ()), 1):
        roles[name.lower()] = f"{roles.get(name.lower(), '')}{place}"
    return " ".join(f"{name}:{role}" for name, role in sorted(roles.items()))


def slot(expression: str) -> str:
    """In the text given to `dynamic`: the SQL that this expression gives when the script runs."""
    return f"{_SLOT}{expression}{_SLOT}"


def bound(sql: str, header: str = "") -> str:
    """For `dynamic`. Dynamic SQL and views cannot see the script's variables, so their values are written in."""
    values = {RUN_VALUES[name]: f"'{slot(RUN_VALUES[name])}'" for name in ("invocation_id", "run_started_at")}
    for names in re.findall(r"(?i)\bdeclare\s+(\w+(?:\s*,\s*\w+)*)", _code(header)):
        values |= {name.lower(): slot(f"format('%T', {name})") for name in re.findall(r"\w+", names)}
    for found in reversed(list(re.finditer(rf"(?i)(?<![\w.])({'|'.join(values)})\b", _code(sql)))):
        sql = sql[: found.start()] + values[found[0].lower()] + sql[found.end() :]
    return sql


def dynamic(statement: str) -> str:
    """An expression for the statement's text, with its slots filled."""
    pieces = f"\n{statement.strip()}\n".split(_SLOT)
    text = "%s".join(piece.replace("%", "%%") for piece in pieces[::2]) if pieces[1:] else pieces[0]
    constant = _text_block(text)
    return f"format({', '.join([constant, *pieces[1::2]])})" if pieces[1:] else constant


def _text_block(text: str) -> str:
    """Byte for byte, unless it holds both kinds of triple quote."""
    if mark := next((mark for mark in ('"""', "'''") if mark not in text), None):
        return f"r{mark}{text}{mark}"
    return '"""' + text.replace("\\", "\\\\").replace('"', '\\"') + '"""'


def row_lists(rows: Sequence[Sequence[str | None]]) -> list[str]:
    """A seed's rows, one to a line, in lists that each fit in a job."""
    lines = (tuple_of(["null" if cell is None else text_literal(cell) for cell in row]) for row in rows)
    return list(fragments.row_lists(lines, _LIST_SIZE)) or [""]


def tuple_of(values: Sequence[str]) -> str:
    """Parentheses alone make no struct of one value."""
    return f"({', '.join(values)})" if len(values) > 1 else f"struct(cast({values[0]} as string))"


FILTERS: Mapping[str, Callable[..., Any]] = {
    "as_structs": as_structs,
    "beside": beside,
    "bound": bound,
    "catalog": catalog,
    "cells": lambda row, names: [row.get(name, "null") for name in names],
    "comparable": column_types.comparable,
    "definition": column_types.definition,
    "dynamic": dynamic,
    "embeddable": embeddable,
    "expressions": expressions,
    "layout": layout,
    "mentions": mentions,
    "reading": lambda sql, name, other: sql_text.replace_in_code(sql, {name: other}, SYNTAX),
    "row_lists": row_lists,
    "scale": column_types.scale,
    "shell_word": shlex.quote,
    "slot": slot,
    "standard": column_types.standard,
    "top_columns": column_types.top_columns,
    "tuple_of": tuple_of,
    "unquoted": unquoted_name,
    "unsized": column_types.unsized,
}
