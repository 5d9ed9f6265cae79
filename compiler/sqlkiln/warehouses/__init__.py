"""A folder for each warehouse: its quoting, types, macros and script templates."""

from importlib import import_module
from pathlib import Path

from sqlkiln.warehouses.warehouse import Warehouse

FOLDER = Path(__file__).parent


def warehouse_names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob("*/__init__.py"))


def warehouse_named(name: str) -> Warehouse:
    warehouse: Warehouse = import_module(f"{__name__}.{name}").WAREHOUSE
    return warehouse
