import contextlib

import pytest

from support.scripts import Session


@pytest.fixture
def session(database):
    """A prepared connection, on each engine in turn."""
    opened = Session(database)
    with contextlib.closing(opened.connection):
        yield opened
