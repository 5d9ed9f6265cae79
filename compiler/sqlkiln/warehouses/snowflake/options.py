"""The configs that only Snowflake has."""

import re
from collections.abc import Mapping
from typing import Any

_FLAGS = {"transient": True, "copy_grants": True, "copy_tags": False, "secure": False, "automatic_clustering": False}
_TEXTS = ("query_tag", "snowflake_warehouse", "row_access_policy", "table_tag")
_ICEBERG = ("catalog", "catalog_name", "external_volume", "base_location_root", "base_location_subpath")
_REFUSED = {
    **dict.fromkeys((*_ICEBERG, "iceberg_version"), "sqlkiln builds no Iceberg tables"),
    "overwrite_columns": "insert_overwrite writes every column, so select only those that you want",
}
_WAREHOUSE_NAME = re.compile(r'[A-Za-z_][\w$]*|"(?:[^"]|"")+"')
_MAX_QUERY_TAG = 2000

OPTION_KEYS = frozenset(
    {*_FLAGS, *_TEXTS, *_REFUSED, "cluster_by", "change_tracking", "table_format", "tmp_relation_type"}
)


def read_options(config: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from their defaults."""
    for key, reason in _REFUSED.items():
        if config.get(key):
            raise ValueError(f"the config `{key}` is not supported: {reason}")
    if str(config.get("table_format") or "default").lower() != "default":
        raise ValueError(f"`table_format: {config['table_format']}` is not supported: sqlkiln builds no Iceberg tables")
    options: dict[str, Any] = {}
    for key, default in (_FLAGS | {"change_tracking": False}).items():
        if (value := config.get(key)) not in (None, True, False):
            raise ValueError(f"`{key}` must be true or false, not {value!r}")
        if value is not None and value != default:
            options[key] = not default
    for key in _TEXTS:
        if value := config.get(key):
            if not isinstance(value, str):
                raise ValueError(f"`{key}` must be text, not {value!r}")
            options[key] = value
    if "snowflake_warehouse" in options and not _WAREHOUSE_NAME.fullmatch(options["snowflake_warehouse"]):
        raise ValueError(
            f"`snowflake_warehouse` must be the name of a warehouse, not {config['snowflake_warehouse']!r}"
        )
    if len(options.get("query_tag", "")) > _MAX_QUERY_TAG:
        raise ValueError(f"`query_tag` is longer than Snowflake's limit of {_MAX_QUERY_TAG:,} characters")
    if keys := config.get("cluster_by"):
        keys = [keys] if isinstance(keys, str) else keys
        if not isinstance(keys, list | tuple) or not all(isinstance(key, str) and key.strip() for key in keys):
            raise ValueError("`cluster_by` must be a column or an expression, or a list of them")
        options["cluster_by"] = list(keys)
    return options
