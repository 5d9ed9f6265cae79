"""What the script templates need from Python."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sqlkiln import sql_text
from sqlkiln.warehouses.plans import Seed, StoredName
from sqlkiln.warehouses.postgres.options import OPTION_KEYS, read_options

__all__ = ["FILTERS", "MAX_NAME_BYTES", "OPTION_KEYS", "RUN_VALUES", "read_options", "text_literal"]

MAX_NAME_BYTES = 63
RUN_VALUES: Mapping[str, str] = {
    "invocation_id": "current_setting('sqlkiln.invocation_id')",
    "run_started_at": "current_setting('sqlkiln.run_started_at')",
}

_STAGING_SUFFIX = "__sqlkiln_new"
_MEAN_ROWS_PER_INSERT = 1024
_MAX_CHARACTERS_PER_INSERT = 4_000_000

# What a client, a migration tool or an editor would change: backslashes, control characters, line ends, and the
# openings of `${placeholder}` and of a secret's placeholder.
_FRAGILE = re.compile(r"[\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]|\$(?=\{)|<(?=<sqlkiln )")
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def text_literal(text: str) -> str:
    """A constant on one line, which reads the same under any client and any setting."""
    text = text.replace("'", "''")
    if not _FRAGILE.search(text):
        return f"'{text}'"
    return "E'" + _FRAGILE.sub(lambda found: _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}", text) + "'"


def dollar_quoted(sql: str, label: str = "sql") -> str:
    """The author's SQL as a constant, byte for byte."""
    tag, number = f"${label}$", 1
    while tag in f"{sql}$":
        number += 1
        tag = f"${label}{number}$"
    return tag + sql + tag


def embeddable(sql: str) -> str:
    """An expression that more SQL can follow on its line."""
    return sql + "\n" if sql_text.ends_in_comment(sql) else sql


def indented(sql: str) -> str:
    """Each line after the first moved to the right, except inside a string."""
    sql = sql.strip()
    marks = zip(sql, sql_text.masked(sql), strict=True)
    return "".join("\n  " if mask == "\n" else character for character, mask in marks)


def expressions(lists: Sequence[str]) -> list[str]:
    """Each expression by itself: authors write a composite key as `a, b` too."""
    found = []
    for text in lists:
        start = depth = 0
        for mark in re.finditer(r"[][(),]", sql_text.masked(text)):
            depth += (mark[0] in "([") - (mark[0] in ")]")
            if mark[0] == "," and depth == 0:
                found.append(text[start : mark.start()])
                start = mark.end()
        found.append(text[start:])
    return [embeddable(expression.strip()) for expression in found]


def sql_array(items: Sequence[str]) -> str:
    """The author's expressions as an array of text."""
    constants = (f"'{item}'" if re.fullmatch(r'[\w" ]+', item) else dollar_quoted(item) for item in items)
    return f"array[{', '.join(constants)}]" if items else "'{}'"


def name_literal(relation: StoredName) -> str:
    """How a script names a relation to a helper."""
    parts = (relation.schema, relation.name)
    return text_literal(".".join(part if re.fullmatch("[a-z_][a-z0-9_]*", part) else _quoted(part) for part in parts))


def staging(relation: StoredName) -> StoredName:
    """Where a relation is built. PostgreSQL cuts long names short, so a hash keeps those apart."""
    name = relation.name + _STAGING_SUFFIX
    if len(name.encode()) > MAX_NAME_BYTES:
        suffix = f"_{hashlib.sha256(relation.name.encode()).hexdigest()[:12]}{_STAGING_SUFFIX}"
        name = relation.name.encode()[: MAX_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
    return StoredName("", relation.schema, name, f"{_quoted(relation.schema)}.{_quoted(name)}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def value_lists(rows: Sequence[Sequence[str | None]]) -> Iterator[str]:
    """A seed's rows, one to a line, in lists of a size that parses quickly.

    A row's own text decides whether a list ends there, so a new row moves no other list's end in a diff.
    """
    lines: list[str] = []
    size = 0
    for row in rows:
        line = _row(row)
        lines.append(line)
        size += len(line)
        chosen = zlib.crc32(line.encode()) % _MEAN_ROWS_PER_INSERT == 0 and len(lines) > _MEAN_ROWS_PER_INSERT // 8
        if chosen or size > _MAX_CHARACTERS_PER_INSERT:
            yield ",\n".join(lines)
            lines, size = [], 0
    if lines:
        yield ",\n".join(lines)


def _row(cells: Sequence[str | None]) -> str:
    text = "".join(filter(None, cells))
    if text.isprintable() and "'" not in text and "\\" not in text and "${" not in text and "<<" not in text:
        return "(" + ", ".join(["null" if cell is None else f"'{cell}'" for cell in cells]) + ")"  # most rows, quickly
    return "(" + ", ".join(["null" if cell is None else text_literal(cell) for cell in cells]) + ")"


def unrounded(type: str) -> str | None:
    """The type without its precision, if that precision rounds what is stored."""
    sized = re.fullmatch(
        r"(numeric|decimal|dec|timestamp|timestamptz|time) *\([\d, -]+\)([\w ]*)", type.strip().lower()
    )
    return sized[1] + sized[2] if sized else None


def loading_types(seed: Seed) -> dict[str, str]:
    """A wider type for each column whose own would change a cell without an error. The script checks, then narrows."""
    wider = {}
    for place, (name, type) in enumerate(seed.columns):
        cells = (row[place] or "" for row in seed.rows)
        if whole := unrounded(type):
            wider[name] = whole
        elif type.lower() == "date" and any(":" in cell for cell in cells):
            wider[name] = "timestamp"
        elif re.match(r"(?i)(varchar|character varying) *\(\d+\)$", type) and any(cell[-1:] == " " for cell in cells):
            wider[name] = "text"
    return wider


def psql_argument(text: str) -> str:
    """One argument of a psql meta-command, in which nothing is expanded."""
    if re.fullmatch(r"\w[\w./-]*", text, re.ASCII):
        return text
    return "'" + re.sub(r"[\\\x00-\x1f]", lambda found: f"\\{ord(found[0]):03o}", text.replace("'", "''")) + "'"


FILTERS: Mapping[str, Callable[..., Any]] = {
    "dollar_quoted": dollar_quoted,
    "embeddable": embeddable,
    "expressions": expressions,
    "indented": indented,
    "loading_types": loading_types,
    "name_literal": name_literal,
    "psql_argument": psql_argument,
    "sql_array": sql_array,
    "staging": staging,
    "unrounded": unrounded,
    "value_lists": value_lists,
}
