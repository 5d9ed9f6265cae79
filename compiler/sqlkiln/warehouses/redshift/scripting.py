"""What the script templates need from Python."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sqlkiln import sql_text
from sqlkiln.warehouses.plans import StoredName
from sqlkiln.warehouses.postgres.scripting import dollar_quoted, psql_argument

MAX_NAME_BYTES = 127
SYNTAX = sql_text.syntax_of(
    comment=r"--[^\n]*|/\*(?:[^*/]|\*(?!/)|/(?!\*)|/\*.*?\*/)*+\*/",
    string=r"'(?:[^'\\]++|\\.|'')*+'|(?<!\w)\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$",
    quoted_name=r'"[^"]*+"',
    first_characters="-/'$\"",
)
_SESSION_VALUES = {name: f"current_setting('sqlkiln.{name}')" for name in ("invocation_id", "run_started_at")}
# The script puts each batch's times in place of the last two, as literals that take the type of the column beside them.
RUN_VALUES = {**_SESSION_VALUES, "batch_start": "'<sqlkiln batch start>'", "batch_end": "'<sqlkiln batch end>'"}

_MEAN_ROWS_PER_INSERT = 4096  # each statement is costly on a cluster
_MAX_BYTES_PER_INSERT = 4_000_000  # a statement may have 16 MB

# What a client or a migration tool would change: control characters, and the openings of placeholders.
_FRAGILE = re.compile(r"['\\\x01-\x1f\x7f]|(?<=\$)\{|<(?=<sqlkiln )")
_ESCAPES = {"'": "''", "\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def text_literal(text: str) -> str:
    """A constant on one line. Redshift reads backslash escapes in every string."""
    return "'" + _FRAGILE.sub(lambda found: _ESCAPES.get(found[0]) or f"\\{ord(found[0]):03o}", text) + "'"


def embeddable(sql: str) -> str:
    """An expression that more SQL can follow on its line."""
    return sql + "\n" if sql_text.ends_in_comment(sql, SYNTAX) else sql


def operand(sql: str) -> str:
    return sql if re.fullmatch(r'\w+|"[^"]+"', sql) else f"({embeddable(sql)})"


def plain_names(operands: Sequence[str]) -> list[str]:
    return [each for each in operands if not each.startswith("(")]


def _outermost(sql: str) -> str:
    """The same length of text, with only the code that stands outside every bracket."""
    kept, depth = [], 0
    for character in sql_text.masked(sql, SYNTAX):
        depth += (character in "([") - (character in ")]")
        kept.append("_" if depth else character)
    return "".join(kept)


def operands(lists: Sequence[str]) -> list[str]:
    """Each expression by itself: authors write a composite key as `a, b` too."""
    parts = (text[slice(*part.span())] for text in lists for part in re.finditer("[^,]+", _outermost(text)))
    return [operand(part.strip()) for part in parts]


def on_table(predicate: str, relation: StoredName) -> str:
    """DELETE and MERGE take no alias for their target, so dbt's gives way to the table's name."""
    for found in reversed(list(re.finditer(r"(?i)\bdbt_internal_dest(?=\.)", sql_text.masked(predicate, SYNTAX)))):
        predicate = predicate[: found.start()] + relation.sql + predicate[found.end() :]
    return f"({embeddable(predicate)})"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sibling(relation: StoredName, suffix: str) -> StoredName:
    """An object that belongs to a relation. Redshift cuts long names short, so a hash keeps those apart."""
    name = relation.name + suffix
    if len(name.encode()) > MAX_NAME_BYTES:
        name = f"{relation.name[:16]}_{hashlib.sha256(relation.name.encode()).hexdigest()[:12]}{suffix}"
    return StoredName("", relation.schema, name, f"{_quoted(relation.schema)}.{_quoted(name)}")


def arguments(relation: StoredName) -> str:
    """How a script names a relation to a helper."""
    return f"{text_literal(relation.schema)}, {text_literal(relation.name)}"


def grantee(written: str) -> str:
    found = re.fullmatch(r"(?is)(?:(group|role)[: ]|user:)?\s*(.*)", written)
    assert found
    kind, name = (found[1] or "").lower(), found[2]
    is_ready = name.lower() == "public" or name.startswith('"')
    return f"{kind} {name if is_ready else _quoted(name)}".lstrip()


def value_lists(rows: Sequence[Sequence[str | None]]) -> Iterator[str]:
    """A row's own text decides whether a list ends there, so a new row moves no other list's end in a diff."""
    start = size = 0
    lines = ["(" + ", ".join("null" if cell is None else text_literal(cell) for cell in row) + ")" for row in rows]
    for end, line in enumerate(map(str.encode, lines), 1):
        size += len(line)
        chosen = zlib.crc32(line) % _MEAN_ROWS_PER_INSERT == 0 and end - start > _MEAN_ROWS_PER_INSERT // 4
        if chosen or size > _MAX_BYTES_PER_INSERT or end == len(lines):
            yield ",\n".join(lines[start:end])
            start, size = end, 0


def reads_session(select: str) -> bool:
    return any(expression in select for expression in _SESSION_VALUES.values())


FILTERS: Mapping[str, Callable[..., Any]] = {
    "arguments": arguments,
    "dollar_quoted": dollar_quoted,
    "embeddable": embeddable,
    "grantee": grantee,
    "on_table": on_table,
    "operand": operand,
    "operands": operands,
    "plain_names": plain_names,
    "psql_argument": psql_argument,
    "reads_session": reads_session,
    "sibling": sibling,
    "value_lists": value_lists,
}
