"""Snowflake."""

from msgspec.structs import replace

from sqlkiln.project.nodes import RelationName
from sqlkiln.warehouses.plans import StoredName
from sqlkiln.warehouses.snowflake import options, profile, scripting
from sqlkiln.warehouses.snowflake.sql_rules import RULES
from sqlkiln.warehouses.warehouse import TargetSettings, Warehouse


class Snowflake(Warehouse, frozen=True, kw_only=True):
    def stored_name(self, relation: RelationName, target: TargetSettings) -> StoredName:
        """The profile's database is written without quotes, so it is folded like any other."""
        if not relation.database:
            relation = replace(relation, database=target.database, quoted=(False, *relation.quoted[1:]))
        return super().stored_name(relation, target)


WAREHOUSE = Snowflake(
    name="snowflake",
    title="Snowflake",
    rules=RULES,
    syntax=scripting.SYNTAX,
    read_profile=profile.read_profile,
    connection_url=profile.connection_url,
    sign_in_keys=profile.SIGN_IN_KEYS,
    starter_profile=profile.STARTER_PROFILE,
    quotes_by_default=False,
    fold_unquoted=str.upper,
    names_ignore_case=False,
    max_name_bytes=scripting.MAX_NAME_BYTES,
    crosses_databases=True,
    always_names_database=True,  # a view reads a shorter name in its own database, not the session's
    materializations=frozenset({"view", "table", "ephemeral", "incremental"}),
    incremental_strategies=frozenset({"append", "delete+insert", "merge", "insert_overwrite", "microbatch"}),
    default_strategy="merge",
    option_keys=options.OPTION_KEYS,
    read_options=options.read_options,
    seed_types={
        "integer": "INTEGER",
        "bigint": "BIGINT",
        "double": "FLOAT",
        "decimal": "NUMBER({precision},{scale})",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP_NTZ",
        "timestamptz": "TIMESTAMP_TZ",
        "text": "VARCHAR",
    },
    bare_decimal_scale=0,
    type_labels={"STRING": "TEXT"},
    splits_type_sizes=True,
    unsized_text_types=frozenset({"varchar", "text", "string"}),
    contract_equivalents=(),
    run_values=scripting.RUN_VALUES,
    text_literal=scripting.text_literal,
    script_filters=scripting.FILTERS,
)
