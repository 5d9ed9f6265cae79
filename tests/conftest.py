import os

import pytest
from hypothesis import HealthCheck, settings

from support.databases import DuckDB, Postgres, postgres_programs, postgres_server, program
from support.projects import ProjectFolder

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def postgres_port():
    if postgres_programs() is None:
        pytest.skip("PostgreSQL's server programs (initdb, pg_ctl) are not installed")
    with postgres_server() as port:
        yield port


@pytest.fixture
def postgres(postgres_port):
    database = Postgres(postgres_port)
    yield database
    database.drop()


@pytest.fixture
def duck(tmp_path):
    return DuckDB(tmp_path)


@pytest.fixture(params=["duck", "postgres"])
def database(request):
    """An empty warehouse, on each engine in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def project(tmp_path):
    """An empty project for DuckDB."""
    return ProjectFolder(tmp_path / "project")


@pytest.fixture(scope="session")
def dbt():
    """The path of real dbt, which lives in an environment of its own."""
    found = os.environ.get("SQLKILN_TEST_DBT") or program("dbt")
    if not found:
        pytest.skip("set SQLKILN_TEST_DBT to the path of dbt 1.11, with dbt-duckdb and dbt-postgres")
    return found
