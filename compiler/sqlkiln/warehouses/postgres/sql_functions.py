"""What PostgreSQL's built-in functions return."""

from collections.abc import Mapping, Sequence

from sqlkiln.warehouses.postgres.sql_types import (
    DOUBLE,
    INTEGERS,
    MOMENTS,
    NUMBERS,
    TEXTS,
    TIME,
    TIMESTAMP,
    TIMESTAMPTZ,
    TIMETZ,
    array_of,
    common,
    is_built_in,
    settled,
    unsized,
)
from sqlkiln.warehouses.sql_rules import Result, Type, each, is_literal


def _by_argument(results: Mapping[str, str], place: int = 0) -> Result:
    return lambda types: results.get(settled(unsized(types[place])) or "") if len(types) > place else None


def _same(*types: str) -> dict[str, str]:
    return {type_: type_ for type_ in types}


def _first(types: Sequence[Type]) -> Type:
    return unsized(types[0]) if types and is_built_in(unsized(types[0])) else None


def _text(types: Sequence[Type]) -> Type:
    """Most of these also work on bytes, which a literal may stand for."""
    first = types[0] if types else None
    if first and is_literal(first) and any(unsized(type_) in (None, "bytea", "bit") for type_ in types):
        return None
    return "text" if settled(unsized(first)) in TEXTS else None


def _neighbour(types: Sequence[Type]) -> Type:
    return _first([common([types[0], *types[2:]])]) if types else None


def _nullif(types: Sequence[Type]) -> Type:
    """The first argument, as the `=` operator has cast it."""
    if len(types) != 2 or types[0] is None or types[1] is None:
        return None
    first, second = unsized(types[0]), unsized(types[1])
    if settled(first) in TEXTS[:2] and settled(second) in TEXTS[:2]:
        return "text"
    if first in INTEGERS and second == "numeric":
        return "numeric"
    compared_as_it_is = first == second or is_literal(types[1]) or (first in NUMBERS and second in INTEGERS)
    return types[0] if compared_as_it_is and first in (*NUMBERS, *MOMENTS, "boolean", "uuid", "interval") else None


def _rounded(types: Sequence[Type]) -> Type:
    if len(types) == 2:
        return "numeric"
    return _FRACTIONAL.get(unsized(types[0]) or "") if types else None


def _power(types: Sequence[Type]) -> Type:
    kinds = {unsized(type_) for type_ in types}
    if not kinds <= set(NUMBERS):
        return None
    return "numeric" if "numeric" in kinds and not kinds & {"real", DOUBLE} else DOUBLE


def _whole(types: Sequence[Type]) -> Type:
    return unsized(common(types)) if all(unsized(type_) in (*INTEGERS, "numeric") for type_ in types) else None


def _collected(types: Sequence[Type]) -> Type:
    element = _first(types)
    return array_of(element) if element else None


def _array(types: Sequence[Type]) -> Type:
    element = common(types) if types else None
    return array_of(element) if element and is_built_in(unsized(element)) else None


def _element(types: Sequence[Type]) -> Type:
    array = _first(types) if len(types) == 1 else None
    return array[:-2] if array and array.endswith("[]") else None


def _truncated(types: Sequence[Type]) -> Type:
    moment = unsized(types[1]) if len(types) > 1 else None
    if len(types) == 3 or moment == "date":
        return TIMESTAMPTZ
    return moment if moment in (*MOMENTS, "interval") else None


def _series(types: Sequence[Type]) -> Type:
    bounds = [unsized(type_) for type_ in types[:2]]
    if len(bounds) == 2 and all(bound in MOMENTS for bound in bounds):
        return TIMESTAMP if TIMESTAMP in bounds and TIMESTAMPTZ not in bounds else TIMESTAMPTZ
    widest = _whole(types)
    return None if widest == "smallint" else widest


_FRACTIONAL = {**dict.fromkeys(NUMBERS, DOUBLE), "numeric": "numeric"}
_STATISTIC = {**dict.fromkeys(NUMBERS, "numeric"), "real": DOUBLE, DOUBLE: DOUBLE}

SERIES: dict[str, Result] = {
    "generate_series": _series,
    "unnest": _element,
    **each("regexp_split_to_table string_to_table json_object_keys jsonb_object_keys", "text"),
    "generate_subscripts": "integer",
}

FUNCTIONS: dict[str, Result] = {
    **SERIES,
    **each("count row_number rank dense_rank", "bigint"),
    **each(
        "ntile strpos position char_length character_length octet_length bit_length ascii array_length cardinality "
        "array_position array_upper array_lower width_bucket json_array_length jsonb_array_length num_nulls "
        "num_nonnulls grouping regexp_count regexp_instr",
        "integer",
    ),
    **each("percent_rank cume_dist date_part random pi corr covar_pop covar_samp sin cos tan asin acos atan", DOUBLE),
    **each("atan2 radians degrees cbrt regr_slope regr_intercept regr_r2", DOUBLE),
    **each("bool_and bool_or every starts_with isfinite regexp_like", "boolean"),
    **each(
        "md5 concat concat_ws replace split_part left right lpad rpad initcap to_char repeat translate chr format "
        "regexp_replace regexp_substr array_to_string quote_ident quote_literal quote_nullable encode to_hex "
        "json_extract_path_text jsonb_extract_path_text json_typeof jsonb_typeof json_array_elements_text "
        "jsonb_array_elements_text",
        "text",
    ),
    **each("lower upper trim btrim ltrim rtrim substr substring reverse string_agg overlay", _text),
    **each("string_to_array regexp_split_to_array regexp_match regexp_matches", "text[]"),
    **each("to_json row_to_json json_agg json_build_object json_build_array json_object_agg", "json"),
    **each("json_extract_path json_array_elements", "json"),
    **each("to_jsonb jsonb_agg jsonb_build_object jsonb_build_array jsonb_object_agg jsonb_set", "jsonb"),
    **each("jsonb_extract_path jsonb_array_elements jsonb_strip_nulls", "jsonb"),
    **each("sha224 sha256 sha384 sha512 decode convert_to", "bytea"),
    **each("now current_timestamp clock_timestamp statement_timestamp transaction_timestamp", TIMESTAMPTZ),
    **each("to_timestamp make_timestamptz", TIMESTAMPTZ),
    **each("localtimestamp make_timestamp", TIMESTAMP),
    **each("current_date to_date make_date date", "date"),
    **each("localtime make_time", TIME),
    **each("age make_interval justify_days justify_hours justify_interval", "interval"),
    **each("extract to_number div", "numeric"),
    **each("coalesce greatest least", common),
    **each("first_value last_value nth_value", _first),
    **each("lag lead", _neighbour),
    **each("round trunc", _rounded),
    **each("ceil ceiling floor sign sqrt exp ln log10", _by_argument(_FRACTIONAL)),
    **each("power pow", _power),
    **each("stddev stddev_pop stddev_samp variance var_pop var_samp", _by_argument(_STATISTIC)),
    **each(
        "min max",
        _by_argument({**_same(*NUMBERS, *MOMENTS, TIME, "interval", "bpchar"), **dict.fromkeys(TEXTS[:2], "text")}),
    ),
    **each("percentile_cont percentile_disc mode log date_bin array_append array_cat array_remove", None),
    "sum": _by_argument({**_same(*NUMBERS, "interval"), **each("smallint integer", "bigint"), "bigint": "numeric"}),
    "avg": _by_argument({**_STATISTIC, "interval": "interval"}),
    "abs": _by_argument(_same(*NUMBERS)),
    "length": _by_argument(dict.fromkeys((*TEXTS, "bytea"), "integer")),
    "mod": _whole,
    "nullif": _nullif,
    "date_trunc": _truncated,
    "timezone": _by_argument({TIMESTAMP: TIMESTAMPTZ, TIMESTAMPTZ: TIMESTAMP}, place=1),
    "current_time": TIMETZ,
    "gen_random_uuid": "uuid",
    "array_agg": _collected,
    "array": _array,
}
