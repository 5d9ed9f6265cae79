import pytest

from support.databases import DuckDB, Postgres


@pytest.fixture(params=["duckdb", "postgres"])
def two_databases(request, tmp_path):
    """One for dbt and one for sqlkiln, on the same engine."""
    if request.param == "postgres":
        port = request.getfixturevalue("postgres_port")
        return Postgres(port), Postgres(port)
    for name in ("theirs", "ours"):
        (tmp_path / name).mkdir()
    return DuckDB(tmp_path / "theirs"), DuckDB(tmp_path / "ours")
