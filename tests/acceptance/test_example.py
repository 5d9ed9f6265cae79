"""The example's committed bundles apply with the warehouse's own client and with the executor, twice each."""

import pytest

from sqlkiln_apply.run import apply_bundle
from support.projects import EXAMPLE


@pytest.mark.parametrize("way", ["client", "executor"])
def test_the_committed_bundle_applies_twice(database, way):
    bundle = EXAMPLE / "bundle" / {"duckdb": "dev", "postgres": "prod"}[database.type]
    counts = []
    for _ in range(2):
        if way == "client":
            status, output = database.apply_with_client(bundle)
            assert status == 0, output
        else:
            assert {result.status for result in apply_bundle(bundle, database.url)} == {"pass"}
        tables = database.execute(
            "select table_schema, table_name from information_schema.tables where table_schema like 'analytics%' and table_name != 'run_log' order by 1, 2"
        )
        counts.append({table: database.execute(f'select count(*) from "{table[0]}"."{table[1]}"') for table in tables})
    assert len(counts[0]) > 20
    assert counts[0] == counts[1]
