"""dbt's profile keys for PostgreSQL."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from sqlkiln.warehouses.warehouse import TargetSettings

_LIBPQ_KEYS = (
    "host",
    "port",
    "user",
    "password",
    "connect_timeout",
    "keepalives_idle",
    "sslmode",
    "sslcert",
    "sslkey",
    "sslrootcert",
    "application_name",
)
SIGN_IN_KEYS = frozenset({*_LIBPQ_KEYS, "pass"})
STARTER: Mapping[str, str | int] = {
    "host": "localhost",
    "port": 5432,
    "user": "postgres",
    "password": "{{ env_var('DBT_ENV_SECRET_PASSWORD', '') }}",
    "dbname": "postgres",
    "schema": "PROJECT_NAME",
}


def read_profile(output: Mapping[str, Any]) -> TargetSettings:
    database = output.get("dbname") or output.get("database")
    if not database or not output.get("schema"):
        raise ValueError("a PostgreSQL target needs `dbname` and `schema`")
    visible = {key: output[key] for key in ("host", "port", "user", "role", "search_path", "sslmode") if key in output}
    session = {key: str(output[key]) for key in ("role", "search_path") if output.get(key)}
    return TargetSettings(str(database), str(output["schema"]), visible | {"dbname": database}, session)


def connection_url(output: Mapping[str, Any], project_dir: Path) -> str:
    given = {"connect_timeout": 10, "password": output.get("pass"), **output}
    options = {key: given[key] for key in _LIBPQ_KEYS if given.get(key) not in (None, "")}
    return f"postgresql:///{quote(read_profile(output).database, safe='')}?{urlencode(options, quote_via=quote)}"
