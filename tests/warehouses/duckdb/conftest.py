import pytest


@pytest.fixture
def database(duck):
    return duck
