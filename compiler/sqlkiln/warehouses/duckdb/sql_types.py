"""DuckDB's types as information_schema spells them, and how they combine."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from sqlkiln.warehouses.sql_rules import INTEGER_MARK, NULL, TEXT_MARK, Type, each, is_literal

TIMESTAMPTZ = "TIMESTAMP WITH TIME ZONE"
TIMETZ = "TIME WITH TIME ZONE"

INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")  # each casts implicitly to those after it
FLOATS = ("FLOAT", "DOUBLE")
MOMENTS = ("DATE", "TIMESTAMP", TIMESTAMPTZ)  # likewise
_DIGITS = dict(zip(INTEGERS, (3, 5, 10, 19, 38), strict=True))
_BITS = dict(zip(INTEGERS, (7, 15, 31, 63, 127), strict=True))
_MAX_DIGITS = 38
_DIGITS_IN_64_BITS = 18

NAMES = {
    **{name.lower(): name for name in (*INTEGERS, *FLOATS, *MOMENTS, TIMETZ, "TIME", "INTERVAL", "UUID", "JSON")},
    **{name.lower(): name for name in ("UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT")},
    **{name.lower(): name for name in ("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS")},
    **each("int int4 int32 signed", "INTEGER"),
    **each("int2 int16 short", "SMALLINT"),
    **each("int8 int64 long", "BIGINT"),
    **each("decimal numeric dec", "DECIMAL"),
    **each("real float4", "FLOAT"),
    **each("boolean bool logical", "BOOLEAN"),
    **each("varchar text string char character bpchar nvarchar", "VARCHAR"),
    **each("blob bytea binary varbinary", "BLOB"),
    "int1": "TINYINT",
    "int128": "HUGEINT",
    "float8": "DOUBLE",
    "double precision": "DOUBLE",
    "character varying": "VARCHAR",
    "datetime": "TIMESTAMP",
    "timestamp without time zone": "TIMESTAMP",
    "timestamptz": TIMESTAMPTZ,
    "time without time zone": "TIME",
    "timetz": TIMETZ,
}


def sized(written: str, sizes: tuple[int, ...]) -> Type:
    name = NAMES.get(written)
    if name == "DECIMAL" and len(sizes) <= 2:
        return decimal(sizes[0], sizes[1] if sizes[1:] else 0) if sizes else decimal(18, 3)
    return name if not sizes or name == "VARCHAR" or (name, sizes) == ("TIMESTAMP", (6,)) else None


def array_of(element: str) -> Type:
    return f"{element}[]"


def decimal(digits: int, scale: int) -> Type:
    return f"DECIMAL({digits},{scale})" if 0 <= scale <= digits <= _MAX_DIGITS else None


@lru_cache(maxsize=1024)
def decimal_size(type_: Type) -> tuple[int, int] | None:
    if type_ is None or not type_.startswith("DECIMAL(") or not type_.endswith(")"):
        return None
    digits, scale = type_[len("DECIMAL(") : -1].split(",")
    return int(digits), int(scale)


def _exact_size(type_: str) -> tuple[int, int] | None:
    return (_DIGITS[type_], 0) if type_ in _DIGITS else decimal_size(type_)


def is_number(type_: Type) -> bool:
    return type_ in INTEGERS or type_ in FLOATS or decimal_size(type_) is not None


def number(text: str) -> Type:
    digits = text.removeprefix("-").replace("_", "")
    if "e" in digits.lower():
        return "DOUBLE"
    whole, point, fraction = digits.partition(".")
    if point:
        return decimal(len(whole) + len(fraction), len(fraction))
    return INTEGER_MARK + text.replace("_", "") if digits.isdigit() and len(digits) < _MAX_DIGITS else None


def _holds(integer: str, literal: str) -> bool:
    return -(1 << _BITS[integer]) <= int(literal[1:]) < 1 << _BITS[integer]


def settled(type_: Type) -> Type:
    """NULL is a type of its own, which a subquery's column keeps."""
    if type_ is None or type_[0] not in (TEXT_MARK, INTEGER_MARK):
        return type_
    if type_[0] == TEXT_MARK:
        return "VARCHAR"
    if type_ in (f"{INTEGER_MARK}{-(2**31)}", f"{INTEGER_MARK}{-(2**63)}"):
        return None
    return next(integer for integer in INTEGERS[2:] if _holds(integer, type_))


@lru_cache(maxsize=1024)
def _wider(left: Type, right: Type) -> Type:
    if left is None or right is None:
        return None
    if left == right or NULL in (left, right):
        return settled(right if left == NULL else left)
    for literal, other in ((left, right), (right, left)):
        if literal[0] == TEXT_MARK:
            return settled(other)
        if literal[0] == INTEGER_MARK and other in INTEGERS and _holds(other, literal):
            return other
    left, right = settled(left), settled(right)
    if left == right or left is None or right is None:
        return left if left == right else None
    for ladder in (INTEGERS, MOMENTS):
        if left in ladder and right in ladder:
            return max(left, right, key=ladder.index)
    if not (is_number(left) and is_number(right)):
        return None
    if (one := _exact_size(left)) and (two := _exact_size(right)):
        scale = max(one[1], two[1])
        digits = max(one[0] - one[1], two[0] - two[1]) + scale
        return decimal(digits, scale)
    return "DOUBLE" if "DOUBLE" in (left, right) else "FLOAT"


def common(types: Sequence[Type]) -> Type:
    return settled(reduce(_wider, types)) if types else None


def values(types: Sequence[Type]) -> Type:
    return common([NULL, *types])


def union(left: Type, right: Type) -> Type:
    left, right = settled(left), settled(right)
    for text, other in ((left, right), (right, left)):
        if text == "VARCHAR" and (is_number(other) or other in MOMENTS or other == "BOOLEAN"):
            return text
    return _wider(left, right)


def _decimal_arithmetic(symbol: str, left: tuple[int, int], right: tuple[int, int]) -> Type:
    if symbol != "*":
        scale = max(left[1], right[1])
        return decimal(min(max(left[0] - left[1], right[0] - right[1]) + scale + 1, _MAX_DIGITS), scale)
    digits, scale = left[0] + right[0], left[1] + right[1]
    if digits > _DIGITS_IN_64_BITS >= max(left[0], right[0]):  # a product stays within 64 bits if its factors do
        return decimal(_DIGITS_IN_64_BITS, scale) if scale < _DIGITS_IN_64_BITS else None
    return decimal(min(digits, _MAX_DIGITS), scale)


def _arithmetic(symbol: str, left: str, right: str) -> Type:
    types = (settled(left), settled(right))
    if symbol == "^" or "DOUBLE" in types:
        return "DOUBLE"
    if "FLOAT" in types:
        return "FLOAT"
    if symbol == "/":
        return "DOUBLE"
    if types[0] in INTEGERS and types[1] in INTEGERS:
        return _wider(left, right)
    one, two = _exact_size(types[0] or ""), _exact_size(types[1] or "")
    return _decimal_arithmetic(symbol, one, two) if one and two and symbol in "+-*" else None


_CALENDAR = {
    **{(symbol, "DATE", days): "DATE" for symbol in "+-" for days in INTEGERS[:3]},
    **{(symbol, moment, "INTERVAL"): moment for symbol in "+-" for moment in (*MOMENTS[1:], "TIME", "INTERVAL")},
    **{(symbol, "DATE", "INTERVAL"): "TIMESTAMP" for symbol in "+-"},
    **{(symbol, "INTERVAL", factor): "INTERVAL" for symbol in "*/" for factor in (*INTEGERS[:4], "DOUBLE")},
    **{("-", later, earlier): "INTERVAL" for later in MOMENTS for earlier in MOMENTS},
    ("-", "DATE", "DATE"): "BIGINT",
    ("+", "DATE", "TIME"): "TIMESTAMP",
    ("at time zone", "TIMESTAMP", "VARCHAR"): TIMESTAMPTZ,
    ("at time zone", TIMESTAMPTZ, "VARCHAR"): "TIMESTAMP",
}


@lru_cache(maxsize=1024)
def operator(symbol: str, left: Type, right: Type) -> Type:
    if symbol == "->>":
        return "VARCHAR" if right and right[0] == TEXT_MARK and "*" not in right else None
    if symbol == "[]":
        return left[:-2] if left and left.endswith("[]") and not is_literal(left) else None
    one, two = settled(left), settled(right)
    if left is None or right is None or one is None or two is None:
        return None
    if symbol == "||":
        scalars = all(side in ("VARCHAR", "BOOLEAN", "UUID", *MOMENTS) or is_number(side) for side in (one, two))
        return "VARCHAR" if scalars else None
    if symbol == "negate":
        return one if (is_number(one) or one == "INTERVAL") and not is_literal(left) else None
    if is_number(one) and is_number(two):
        return _arithmetic(symbol, left, right) if symbol in ("+", "-", "*", "/", "//", "%", "^") else None
    return _CALENDAR.get((symbol, one, two)) or (_CALENDAR.get((symbol, two, one)) if symbol in "+*" else None)
