import contextlib

import pytest

from sqlkiln.warehouses import warehouse_named
from support.projects import ProjectFolder
from support.scripts import SETUP, Session, writer
from warehouses.redshift.stand_in import Redshift, proxy


@pytest.fixture(autouse=True)
def no_real_aws(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")


@pytest.fixture(scope="session")
def proxy_port(postgres_port):
    with proxy(postgres_port) as port:
        yield port


@pytest.fixture
def database(postgres_port, proxy_port):
    made = Redshift(postgres_port, proxy_port)
    yield made
    made.drop()


@pytest.fixture
def shop(tmp_path, database):
    """An empty project that reaches the stand-in through the official connector."""
    pytest.importorskip("redshift_connector", reason="run .ci/tools/redshift.sh, which installs the connector")
    return ProjectFolder(tmp_path / "project", database.profile)


class RedshiftSession(Session):
    def __init__(self, database):
        self.database, self.type, self.warehouse = database, database.type, warehouse_named(database.type)
        self.connection, self._last_kind = database.connect(), None
        self.script = writer(self.type).script
        self.execute(self.script(SETUP))


@pytest.fixture
def session(database):
    opened = RedshiftSession(database)
    with contextlib.closing(opened.connection):
        yield opened
