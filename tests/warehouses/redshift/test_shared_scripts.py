"""The tests that the scripts of DuckDB and PostgreSQL pass, on the stand-in."""

from importlib import import_module

import pytest

pytestmark = pytest.mark.slow

TOPICS = ("checks", "histories", "incremental", "microbatch", "relations", "seeds", "snapshots")
LEFT_OUT = {
    "test_a_unique_index_is_enforced_on_every_run",  # Redshift has no index
    "test_indexes_go_with_a_post_hook_that_adds_a_primary_key",
    "test_a_merge_key_may_be_an_expression",  # the compiler refuses it
    "test_no_model_takes_a_snapshots_name_until_its_table_is_moved",  # a snapshot bears no mark on Redshift
    "test_a_parent_may_have_an_alias",  # the stand-in needs an alias on every subquery
    "test_a_declared_type_never_rounds",  # the compiler refuses such a seed
    "test_meta_columns_may_be_renamed_and_current_rows_may_have_an_end",  # the stand-in keeps a quoted name's capitals
    "test_thousands_of_batches",  # the stand-in runs out of locks
    "test_the_rows_are_those_of_dbt",
}

for topic in TOPICS:
    members = vars(import_module(f"warehouses.test_{topic}"))
    globals().update(
        {
            f"{name}__{topic}": test
            for name, test in members.items()
            if name.startswith("test_") and name not in LEFT_OUT
        }
    )
