"""A seed's rows, with its columns named and typed for the warehouse."""

from msgspec.structs import replace

from sqlkiln.compilation.world import World
from sqlkiln.limits import MAX_SEED_BYTES
from sqlkiln.project.files import read_bytes
from sqlkiln.project.nodes import Node
from sqlkiln.project.seeds.reader import read_seed
from sqlkiln.project.seeds.table import SeedTable


def seed_table(world: World, node: Node) -> SeedTable:
    data = read_bytes(world.configuration.root, node.at.path, MAX_SEED_BYTES)
    types = {str(name): str(type).strip() for name, type in node.config.get("column_types", {}).items() if type}
    table = read_seed(
        data,
        node.at.path,
        column_types=types,
        delimiter=node.config.get("delimiter"),
        bare_decimal_scale=world.warehouse.bare_decimal_scale,
        timestamp_is_zoned=world.warehouse.seed_types["timestamptz"].lower() == "timestamp",
    )
    quoted = node.config.get("quote_columns")
    if world.warehouse.quotes_by_default if quoted is None else quoted:
        return table
    columns = (replace(column, name=world.warehouse.stored_column(column.name)) for column in table.columns)
    return replace(table, columns=tuple(columns))
