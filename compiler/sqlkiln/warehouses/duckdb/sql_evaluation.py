"""The queries that any DuckDB answers alike, whatever its clock, time zone, threads and processor."""

from collections.abc import Sequence

from sqlkiln.warehouses.duckdb.sql_types import FLOATS, TIMESTAMPTZ, TIMETZ
from sqlkiln.warehouses.sql_rules import EvaluationRules, Operand, Type, each


def _always(operands: Sequence[Operand]) -> bool:
    return True


def _has_no_zone(type_: Type) -> bool:
    return type_ is not None and not type_.startswith((TIMESTAMPTZ, TIMETZ))


def _is_exact(operands: Sequence[Operand]) -> bool:
    """A sum of floats depends on the order of its rows."""
    return all(operand.type and operand.type not in FLOATS for operand in operands)


def _stand_in(type_: str, cells: Sequence[str | None]) -> Type:
    return type_ if _has_no_zone(type_) else None


EVALUATION = EvaluationRules(
    operations={
        **each("output order logic = < is like ilike case if values using exists array unnest []", _always),
        **each("+ - * / // % || negate abs sign mod round floor ceil ceiling trunc sqrt", _always),
        **each("count count_if min max bool_and bool_or coalesce ifnull nullif greatest least", _always),
        **each("lower upper trim ltrim rtrim length len substr substring left right position strpos md5", _always),
        **each("concat concat_ws split_part string_split contains starts_with ends_with regexp_matches", _always),
        **each("extract date_part datepart date_trunc datetrunc date_diff datediff date_sub date_add", _always),
        **each("year quarter month week day hour minute second make_date last_day strftime", _always),
        **dict.fromkeys(("set operation", "group by all", "alias in an expression"), _always),
        **dict.fromkeys(("from range", "from generate_series"), _always),
        **{f"interval {unit}": _always for unit in ("", "year", "month", "week", "day", "hour", "minute", "second")},
        **each("cast try_cast", lambda operands: _has_no_zone(operands[1].type)),
        **each("sum avg", _is_exact),
    },
    stand_in=_stand_in,
    scans_in_order=True,
)
