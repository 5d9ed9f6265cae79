"""Each engine with the same few tables, as the judge of what analysis claims."""

from pathlib import Path

import duckdb
import psycopg
import pytest

from sqlkiln.analysis.query import analyse
from sqlkiln.analysis.results import Input
from sqlkiln.columns import Column
from sqlkiln.warehouses import warehouse_named
from support.databases import Postgres

QUERIES = Path(__file__).parent / "queries"
COLUMNS = {
    "duckdb": "select column_name, column_type from (describe {})",
    "postgres": "select attname, format_type(atttypid, atttypmod) from pg_attribute "
    "where attrelid = '{}'::regclass and attnum > 0 order by attnum",
}


class Engine:
    def __init__(self, name, connection):
        self.name, self.connection, self.warehouse = name, connection, warehouse_named(name)
        connection.execute((QUERIES / "tables.sql").read_text() + (QUERIES / f"{name}_tables.sql").read_text())
        self.inputs = [
            Input(table, table, (f'"shop"."{table}"', table), tuple(Column(*pair) for pair in self.columns(table)))
            for table in ("orders", "customers", "kinds", "nested")
        ]

    def columns(self, relation):
        return self.connection.execute(COLUMNS[self.name].format(relation)).fetchall()

    def stored(self, sql, kind="view"):
        """The names and types in the catalog, or None if the engine refuses the query."""
        try:
            self.connection.execute(f"create temporary {kind} judged as {sql}")
        except (duckdb.Error, psycopg.Error):
            return None
        columns = self.columns("judged")
        self.connection.execute(f"drop {kind} judged")
        return columns

    def analyse(self, sql):
        return analyse(sql, self.inputs, self.warehouse)

    def queries(self, kind):
        """The lines of the files for both engines and for this one."""
        texts = [(QUERIES / f"{owner}_{kind}.sql").read_text(encoding="utf-8") for owner in ("both", self.name)]
        return [line for text in texts for line in text.splitlines() if line and not line.startswith("--")]

    def contradiction(self, sql, analysis, stored):
        """What is wrong with an analysis of a query that the engine accepts."""
        if analysis.problems:
            return f"{sql}\n  false alarm: {analysis.problems[0].message}"
        if analysis.columns is None:
            return None
        claimed = [(column.name, column.type) for column in analysis.columns]
        agrees = len(claimed) == len(stored) and all(
            ours in (theirs, (theirs[0], None)) for ours, theirs in zip(claimed, stored, strict=True)
        )
        return None if agrees else f"{sql}\n  claimed {claimed}\n  stored  {stored}"


@pytest.fixture(scope="session", params=["duckdb", "postgres"])
def engine(request):
    if request.param == "duckdb":
        with duckdb.connect(config={"threads": 1, "enable_external_access": False}) as connection:
            yield Engine("duckdb", connection)
        return
    database = Postgres(request.getfixturevalue("postgres_port"))
    with psycopg.connect(database.url, autocommit=True, prepare_threshold=None) as connection:
        yield Engine("postgres", connection)
    database.drop()
