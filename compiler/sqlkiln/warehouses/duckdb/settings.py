"""The session's settings that a node's hooks and header change, and that must end with its step.

dbt-duckdb gives each model a session of its own on one database, so there too the database's settings last.
"""

import re

from msgspec import Struct

from sqlkiln import sql_text
from sqlkiln.warehouses.duckdb import hooks
from sqlkiln.warehouses.plans import RelationPlan

# A plain SET of these is for the session, and of the rest for the database. Those for display are left out.
_SESSION_SCOPED = """
    approximate_join_order_threshold asof_loop_join_threshold binary_as_string calendar checkpoint_on_detach
    dialect_compatibility_mode disable_parquet_prefetching disable_timestamptz_casts dynamic_or_filter_threshold
    enable_geoparquet_conversion errors_as_json file_search_path home_directory ieee_floating_point_ops
    ignore_unknown_crs integer_division json_geometry_format late_materialization_max_rows max_execution_time
    max_expression_depth merge_join_threshold nested_loop_join_threshold order_by_non_integer_literal
    ordered_aggregate_threshold parquet_can_have_nan parquet_metadata_cache parquet_use_page_index
    partitioned_write_flush_threshold partitioned_write_max_open_files perfect_ht_threshold pivot_filter_threshold
    pivot_limit prefer_range_joins prefetch_all_parquet_files preserve_identifier_case
    scalar_subquery_error_on_multiple_rows timezone
"""
SESSION_SCOPED = frozenset(_SESSION_SCOPED.split())
_SET = re.compile(r"(?i)\s*(?:set|reset|pragma)\s+(?:(session|global|variable)\s+)?(time\s+zone\b|\w+)")


class Changed(Struct, frozen=True, order=True):
    target: str  # what follows SET
    value: str  # the expression that reads it


def changed(plan: RelationPlan) -> list[Changed]:
    found = set()
    for statement in (statement for text in plan.own_statements for statement in sql_text.statements(text)):
        if not (head := _SET.match(sql_text.masked(statement))):
            continue
        scope, written = (head[1] or "").lower(), statement[slice(*head.span(2))]
        name = re.sub(r'[\s"]', "", written).lower()
        if scope == "variable":
            found.add(Changed(f"variable {written}", "getvariable('{}')".format(written.strip('"').replace("'", "''"))))
        elif name not in ("schema", "search_path") and (scope == "session" or (not scope and name in SESSION_SCOPED)):
            found.add(Changed(f"session {name}", f"current_setting('{name}')"))
    if hooks.changes_path(plan.own_statements):
        found |= {
            Changed(target, "sqlkiln_current_path()") for target in ("search_path", "variable sqlkiln_search_path")
        }
    return sorted(found)
