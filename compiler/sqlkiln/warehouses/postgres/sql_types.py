"""PostgreSQL's types as format_type spells them, and how they combine."""

import re
from collections.abc import Sequence

from sqlkiln.warehouses.sql_rules import INTEGER_MARK, NULL, Type, each, is_literal

DOUBLE = "double precision"
VARCHAR = "character varying"
TIMESTAMP = "timestamp without time zone"
TIMESTAMPTZ = "timestamp with time zone"
TIME = "time without time zone"
TIMETZ = "time with time zone"
# sqlglot does not tell `interval '1 day'` from `interval '1' day`, whose type is `interval day`.
INTERVAL_LITERAL = f"{INTEGER_MARK}interval"

INTEGERS = ("smallint", "integer", "bigint")
NUMBERS = (*INTEGERS, "numeric", "real", DOUBLE)  # each casts implicitly to those after it
MOMENTS = ("date", TIMESTAMP, TIMESTAMPTZ)  # likewise
TEXTS = ("text", VARCHAR, "bpchar")

NAMES = {
    **{name: name for name in (*NUMBERS, *MOMENTS, *TEXTS, TIME, TIMETZ)},
    **{name: name for name in ("boolean", "interval", "json", "jsonb", "uuid", "bytea", "inet", "money", "xml")},
    **each("int int4", "integer"),
    **each("decimal dec", "numeric"),
    **each("float float8", DOUBLE),
    **each("char character", "character"),
    "int2": "smallint",
    "int8": "bigint",
    "float4": "real",
    "bool": "boolean",
    "varchar": VARCHAR,
    "char varying": VARCHAR,
    "timestamp": TIMESTAMP,
    "timestamptz": TIMESTAMPTZ,
    "time": TIME,
    "timetz": TIMETZ,
}
_SIZE = re.compile(r"\([-\d,]+\)")


def sized(written: str, sizes: tuple[int, ...]) -> Type:
    name = NAMES.get(written)
    if not sizes:
        return "character(1)" if name == "character" else name
    if name == "numeric" and len(sizes) <= 2:
        return f"numeric({sizes[0]},{sizes[1] if sizes[1:] else 0})"
    if len(sizes) > 1:
        return None
    if name in (VARCHAR, "character", "bpchar"):
        return f"{VARCHAR if name == VARCHAR else 'character'}({sizes[0]})"
    if name in (TIMESTAMP, TIMESTAMPTZ, TIME, TIMETZ):
        return name.replace(" ", f"({min(sizes[0], 6)}) ", 1)
    if written == "float":
        return "real" if sizes[0] <= 24 else DOUBLE
    return None


def unsized(type_: Type) -> Type:
    """Most expressions forget a length or a precision."""
    if type_ == INTERVAL_LITERAL or (type_ and type_.startswith("interval ") and not type_.endswith("[]")):
        return "interval"
    if type_ is None or "(" not in type_ or is_literal(type_):
        return type_
    return _SIZE.sub("", re.sub(r"^character\(", "bpchar(", type_))


def array_of(element: str) -> Type:
    return element if element.endswith("[]") else f"{element}[]"


def number(text: str) -> Type:
    if not text.removeprefix("-").isdigit() or len(text) > 40:
        return "numeric"
    value = int(text)
    return "integer" if -(2**31) <= value < 2**31 else "bigint" if -(2**63) <= value < 2**63 else "numeric"


def settled(type_: Type) -> Type:
    if type_ == INTERVAL_LITERAL:
        return None
    return "text" if type_ and is_literal(type_) else type_


def common(types: Sequence[Type]) -> Type:
    if None in types or INTERVAL_LITERAL in types:
        return None
    distinct = list(dict.fromkeys(types))
    if len(distinct) == 1:
        return settled(distinct[0])
    typed = [unsized(type_) for type_ in distinct if type_ and not is_literal(type_)]
    if not typed:
        return "text"
    for ladder in (NUMBERS, MOMENTS):
        if all(type_ in ladder for type_ in typed):
            return next(type_ for type_ in reversed(ladder) if type_ in typed)
    if all(type_ in TEXTS for type_ in typed) or (len(set(typed)) == 1 and is_built_in(typed[0])):
        return typed[0]
    return None


def is_built_in(type_: Type) -> bool:
    """A domain is not: expressions over one mostly give its base type."""
    return type_ is not None and type_.removesuffix("[]") in NAMES


def union(left: Type, right: Type) -> Type:
    return common((left, right))


def _arithmetic(symbol: str, left: str, right: str) -> Type:
    if symbol == "^":
        return "numeric" if "numeric" in (left, right) and not {left, right} & {"real", DOUBLE} else DOUBLE
    widest = max(left, right, key=NUMBERS.index)
    return DOUBLE if widest == "real" and left != right else widest


_CALENDAR = {
    **{(symbol, "date", days): "date" for symbol in "+-" for days in INTEGERS[:2]},
    **{(symbol, moment, "interval"): moment for symbol in "+-" for moment in (*MOMENTS[1:], TIME, "interval")},
    **{(symbol, "date", "interval"): TIMESTAMP for symbol in "+-"},
    **{(symbol, "interval", factor): "interval" for symbol in "*/" for factor in NUMBERS},
    **{("-", later, earlier): "interval" for later in MOMENTS for earlier in MOMENTS},
    ("-", "date", "date"): "integer",
    ("-", TIME, TIME): "interval",
    ("+", "date", TIME): TIMESTAMP,
    ("at time zone", TIMESTAMP, "text"): TIMESTAMPTZ,
    ("at time zone", TIMESTAMPTZ, "text"): TIMESTAMP,
}


def operator(symbol: str, left: Type, right: Type) -> Type:
    left, right = unsized(left), unsized(right)
    if symbol in ("->", "#>", "->>", "#>>"):
        return None if left not in ("json", "jsonb") else "text" if symbol.endswith(">>") else left
    if symbol == "[]":
        return None
    if left is None or right is None:
        return None
    if symbol == "||":
        return _concatenation(left, right)
    if symbol == "at time zone":
        right = "text"
    if symbol == "negate":
        return left if left in NUMBERS or left == "interval" else None
    if left in NUMBERS and (right in NUMBERS or right == NULL):
        return _arithmetic(symbol, left, left if right == NULL else right) if symbol in "+-*/%^" else None
    return _CALENDAR.get((symbol, left, right)) or (_CALENDAR.get((symbol, right, left)) if symbol in "+*" else None)


def _concatenation(left: str, right: str) -> Type:
    sides = {settled(left), settled(right)}
    if left == right and (left in ("jsonb", "bytea") or left.endswith("[]")):
        return left
    scalars = {*TEXTS, *NUMBERS, *MOMENTS, TIME, "boolean", "uuid", "interval"}
    return "text" if sides <= scalars and sides & set(TEXTS) else None
