"""Hooks that read is_incremental(). DuckDB has no IF, so each statement must carry its own condition."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from msgspec import Struct

from sqlkiln import sql_text

_IS_INCREMENTAL = "getvariable('sqlkiln_is_incremental')"
_FLAGS = re.IGNORECASE | re.DOTALL
_OBJECT = r"(?:table|view|index|sequence|schema)"
_TAKES_NO_CONDITION = r"\b(?:returning|on\s+conflict|default\s+values)\b|^\s*with\b.*\b(?:insert|update|delete|merge)\b"
_BEFORE_QUERY = r"(?:\s*insert\b.*?|\s*)(?=\b(?:select|values|with|from)\b|#+\s*$)"


class Statement(Struct, frozen=True):
    sql: str
    # as_is: runs on every run, and does nothing where it should not. by_path: finds its object only through the
    # search path, which the script empties where it should not run. refused: it has no conditional form.
    form: Literal["as_is", "by_path", "refused"] = "as_is"
    condition: str = ""


class Branches(Struct, frozen=True):
    """In the order in which they run."""

    opening: list[Statement]
    first_run: list[Statement]
    later_runs: list[Statement]
    closing: list[Statement]


def branches(first_hooks: Sequence[str], later_hooks: Sequence[str] | None, share_closing: bool = True) -> Branches:
    if later_hooks is None:
        return Branches([Statement(hook) for hook in first_hooks], [], [], [])
    first = [statement for hook in first_hooks for statement in sql_text.statements(hook)]
    later = [statement for hook in later_hooks for statement in sql_text.statements(hook)]
    opening = _shared_start(first, later)
    first, later = first[len(opening) :], later[len(opening) :]
    closing = _shared_start(first[::-1], later[::-1])[::-1] if share_closing else []
    first, later = first[: len(first) - len(closing)], later[: len(later) - len(closing)]

    # What both branches hold, and takes no condition, runs once.
    shared = {sql for sql in first if sql in later and _conditional(sql, "").form == "refused"}
    return Branches(
        [Statement(sql) for sql in opening],
        [Statement(sql) if sql in shared else _on_first_run(sql) for sql in first],
        [_conditional(sql, _IS_INCREMENTAL) for sql in later if sql not in shared],
        [Statement(sql) for sql in closing],
    )


def changes_path(hooks: Sequence[str]) -> bool:
    """Whether one of the statements may set the search path."""
    pattern = r"(?:^|;)\s*(?:use\b|(?:set|reset|pragma)\b[^;=]*\b(?:search_path|schema)\b)"
    return any(re.search(pattern, sql_text.masked(hook), _FLAGS) for hook in hooks)


def alters_table(hooks: Sequence[str]) -> bool:
    """Whether one of the statements may change a table in a way that DuckDB refuses once it has an index."""
    pattern = r"(?:^|;)\s*alter\s+table\b(?![^;]*\badd\s++(?!primary\b|unique\b|constraint\b))"
    return any(re.search(pattern, sql_text.masked(hook), _FLAGS) for hook in hooks)


def _shared_start(first: list[str], later: list[str]) -> list[str]:
    return [pair[0] for pair in takewhile(lambda pair: pair[0] == pair[1], zip(first, later, strict=False))]


def _on_first_run(sql: str) -> Statement:
    if head := re.match(rf"\s*create\s+(?:unique\s+)?{_OBJECT}\b(\s+if\s+not\s+exists\b)?", _outline(sql), _FLAGS):
        return Statement(sql if head[1] else f"{sql[: head.end()]} if not exists{sql[head.end() :]}")
    return _conditional(sql, f"not {_IS_INCREMENTAL}")


def _conditional(sql: str, condition: str) -> Statement:
    outline = _outline(sql)
    if re.search(_TAKES_NO_CONDITION, outline, _FLAGS):
        return Statement(sql, "refused")
    if re.match(r"\s*(?:delete|update)\b", outline, _FLAGS):
        if where := re.search(r"\bwhere\b", outline, _FLAGS):
            return Statement(f"{sql[: where.end()]} {condition} and (\n{sql[where.end() :].strip()}\n)")
        return Statement(f"{sql}\nwhere {condition}")
    if head := re.match(r"\s*truncate(?:\s+table)?\b", outline, _FLAGS):
        return Statement(f"delete from{sql[head.end() :]}\nwhere {condition}")
    if head := re.match(_BEFORE_QUERY, outline, _FLAGS):
        return Statement(f"{sql[: head.end()]}from (\n{sql[head.end() :]}\n) where {condition}")
    # A name that has its database is found whatever the search path.
    if (head := re.match(rf"\s*(?:alter|drop)\s+{_OBJECT}\b(\s+if\s+exists\b)?(?=\s+(\S+))", outline, _FLAGS)) and (
        head[2].count(".") < 2 and "schema" not in head[0].lower()
    ):
        return Statement(sql if head[1] else f"{sql[: head.end()]} if exists{sql[head.end() :]}", "by_path", condition)
    if re.match(r"\s*(?:analyze|vacuum)\b", outline, _FLAGS):
        return Statement(sql)
    return Statement(sql, "refused")


def _outline(sql: str) -> str:
    """The same length of text, with strings, comments and all that stands in parentheses hidden."""
    depth, shown = 0, []
    for character in sql_text.masked(sql):
        depth += character == "("
        shown.append("#" if depth else character)
        depth -= character == ")"
    return "".join(shown)
