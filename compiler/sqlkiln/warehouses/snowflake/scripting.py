"""What the script templates need from Python."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from sqlkiln import sql_text
from sqlkiln.warehouses import fragments
from sqlkiln.warehouses.plans import RelationPlan, StoredName

SYNTAX = sql_text.syntax_of(
    comment=r"(?:--|(?<!:)(?<!:/)//)[^\n]*|/\*.*?\*/",
    string=r"'(?:[^'\\]++|\\.|'')*+'|(?<![\w$])\$\$.*?\$\$",
    quoted_name=r'"[^"]*+"',
    first_characters="-/'$\"",
)
MAX_NAME_BYTES = 255

# A batch's bounds are text with an offset. Like a literal, they then take the type of the column that they meet, and
# mean UTC whether or not it has a zone.
RUN_VALUES = {name: f"$sqlkiln_{name}" for name in ("invocation_id", "run_started_at", "batch_start", "batch_end")}
_RUN_VALUE = re.compile(r"\$sqlkiln_(?:invocation_id|run_started_at)\b")

_INSERT_SIZE = fragments.ListSize(mean_rows=4096, min_rows=512, max_rows=16_384, max_bytes=900_000)

embeddable = partial(fragments.embeddable, syntax=SYNTAX)

# What a client or an editor would change, and what would close a block: backslashes, control characters, `$$`, and the
# openings of a secret's placeholder and of the clients' own variables.
_FRAGILE = re.compile(r"[\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]|\$(?=[${])|&(?=[\w{&])|<(?=%|<sqlkiln )")
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}


def text_literal(text: str) -> str:
    """A constant on one line, which reads the same under any client and inside any block."""
    escaped = _FRAGILE.sub(lambda found: _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}", text)
    return "'" + escaped.replace("'", "''") + "'"


def code_literal(sql: str) -> str:
    """SQL as a constant, with its lines and its secrets' placeholders as they are."""
    return "'" + sql.replace("\\", "\\\\").replace("'", "''").replace("$$", r"\u0024\u0024") + "'"


def block(body: str) -> str:
    """A Scripting block as one statement, which no client splits. A `$$` cannot nest, so then it is a plain string."""
    body = f"\n{body.strip()}\n"
    return f"execute immediate {code_literal(body) if '$$' in body else f'$${body}$$'};"


def with_fixed_run_values(statement: str) -> str:
    """A view's readers have other sessions, so its definition takes the values of the session that creates it."""
    pieces, done = [], 0
    for value in _RUN_VALUE.finditer(sql_text.masked(statement, SYNTAX)):
        pieces += [code_literal(statement[done : value.start()]), f"'''' || {value[0]} || ''''"]
        done = value.end()
    if not pieces:
        return statement
    return f"call sqlkiln_execute({' || '.join([*pieces, code_literal(statement[done:])])});"


def operand(sql: str) -> str:
    return sql if re.fullmatch(r'[\w$.]+|"[^"]*"', sql) else f"({embeddable(sql)})"


def located(relation: StoredName) -> str:
    """How a helper finds a relation in the catalog, and where it waits while one of the other kind takes its name."""
    names = (relation.database, relation.schema, relation.name, sibling(relation, "__SQLKILN_OLD"))
    return ", ".join(map(text_literal, names))


def sibling(relation: StoredName, suffix: str) -> str:
    if len(relation.name + suffix) <= MAX_NAME_BYTES:
        return relation.name + suffix
    return f"{relation.name[:200]}_{hashlib.sha256(relation.name.encode()).hexdigest()[:12]}{suffix}"


def kept_policies(plan: RelationPlan) -> str:
    """The kinds of policy that the script itself attaches again, as sqlkiln_make_way names them."""
    hooks = sql_text.masked("\n".join(plan.post_hooks), SYNTAX).lower()
    kinds = {
        "rows": "row_access_policy" in plan.options or re.search(r"\brow\s+access\s+policy\b", hooks),
        "others": re.search(r"(?<!access)\s+policy\b", hooks),
        "tags": "table_tag" in plan.options or re.search(r"\bset\s+tag\b", hooks),
        "copied-tags": "copy_tags" in plan.options,
    }
    return " ".join(kind for kind, is_kept in kinds.items() if is_kept)


def value_lists(rows: Sequence[Sequence[str | None]]) -> Iterator[str]:
    lines = (f"({', '.join('null' if cell is None else text_literal(cell) for cell in row)})" for row in rows)
    return fragments.row_lists(lines, _INSERT_SIZE)


def is_semi_structured(type: str) -> bool:
    return bool(re.match(r"(?i)\s*(variant|object|array|map)\b", type))


FILTERS: Mapping[str, Callable[..., Any]] = {
    "block": block,
    "code_literal": code_literal,
    "embeddable": embeddable,
    "expressions": partial(fragments.split, syntax=SYNTAX),
    "is_semi_structured": is_semi_structured,
    "kept_policies": kept_policies,
    "located": located,
    "operand": operand,
    "sibling": sibling,
    "value_lists": value_lists,
    "with_fixed_run_values": with_fixed_run_values,
}
