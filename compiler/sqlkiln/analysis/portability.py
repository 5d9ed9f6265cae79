"""Answers a macro's query without the warehouse, where the answer is sure to be the warehouse's own."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlkiln.analysis.results import Input
from sqlkiln.project.seeds.table import SeedTable
from sqlkiln.warehouses.warehouse import Warehouse


def evaluated(
    sql: str, seeds: Sequence[Input], table_of: Callable[[str], SeedTable], warehouse: Warehouse
) -> tuple[tuple[str, ...], list[tuple[Any, ...]]] | None:
    return None
