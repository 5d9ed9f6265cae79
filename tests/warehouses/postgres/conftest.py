import subprocess
import uuid

import pytest

from support.databases import Postgres, postgres_programs
from warehouses.postgres.harness import Session


@pytest.fixture(scope="session")
def shared_database(postgres_port):
    """Emptying one database takes a fraction of the time that making one does."""
    database = Postgres(postgres_port)
    yield database
    database.drop()


@pytest.fixture
def connect(shared_database):
    """Opens sessions on an empty database. At the end nothing of sqlkiln's own may be left in it."""
    sessions = []

    def connect(**settings):
        sessions.append(Session(shared_database.url, **settings))
        return sessions[-1]

    yield connect
    leftovers = sessions[0].leftovers()
    for session in sessions:
        session.connection.close()
    shared_database.execute("drop schema if exists a, bi, public cascade; create schema public")
    assert leftovers == []


@pytest.fixture
def db(connect):
    return connect()


@pytest.fixture
def deployer(db, connect, shared_database):
    """A session with no special rights, which owns the schema `a` and nothing else."""
    role = f"deployer_{uuid.uuid4().hex[:8]}"
    db.sql(f"create role {role}; alter schema a owner to {role}")
    return connect(role=role)


@pytest.fixture
def dump(shared_database):
    """Gives the database's definitions, as pg_dump sees them."""

    def dump():
        text = subprocess.check_output(
            [postgres_programs() / "pg_dump", "--schema-only", shared_database.url], text=True
        )
        return [line for line in text.splitlines() if not line.startswith("\\")]

    return dump
