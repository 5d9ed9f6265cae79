"""Types as authors write them, turned into the catalog's spelling. Importing this does not load sqlglot."""

import re

from sqlkiln.warehouses.warehouse import Warehouse

_WRITTEN = re.compile(
    r"(?P<name>[a-z][a-z0-9_ ]*?) ?(?:\( ?(?P<sizes>\d{1,9}(?: ?, ?\d{1,9})?) ?\))?"
    r"(?: ?(?P<zone>with(?:out)? time zone))?(?P<array>(?: ?\[\])*)"
)


def catalog_type(written: str, warehouse: Warehouse) -> str | None:
    """None unless it is one of the warehouse's built-in types, or an array of one."""
    types = warehouse.rules.types
    parts = _WRITTEN.fullmatch(" ".join(written.lower().split()))
    if parts is None:
        return None
    name = f"{parts['name']} {parts['zone']}" if parts["zone"] else parts["name"]
    spelled = types.sized(name, tuple(map(int, parts["sizes"].split(","))) if parts["sizes"] else ())
    for _ in range(parts["array"].count("[")):
        spelled = spelled and types.array_of(spelled)
    return spelled
