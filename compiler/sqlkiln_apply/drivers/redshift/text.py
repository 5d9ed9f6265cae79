"""Redshift quotes and comments as PostgreSQL does, except that a backslash escapes in every string."""

import re
from collections.abc import Mapping

from sqlkiln_apply import standard_sql

_ESCAPE = re.compile(r"\\[\\']")


def statements(sql: str) -> list[standard_sql.Statement]:
    return standard_sql.statements(_ESCAPE.sub("__", sql))


def with_secrets(sql: str, values: Mapping[str, str]) -> str:
    """While it is filled, each escaped quote is written the standard way, behind a character that no script holds."""
    standard = _ESCAPE.sub(lambda found: "\0''" if found[0] == "\\'" else found[0], sql)
    escaped = {name: value.replace("\\", "\\\\") for name, value in values.items()}
    return standard_sql.with_secrets(standard, escaped).replace("\0''", "\\'")
