"""How a warehouse reads SQL: the flags and tables that analysis works from."""

from msgspec import Struct


class SqlRules(Struct, frozen=True, kw_only=True):
    dialect: str  # sqlglot's name for it
