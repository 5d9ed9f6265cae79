"""What the site's scripts read. It is JavaScript, not JSON, because a page on file:// cannot fetch."""

import json
from collections.abc import Iterable
from typing import Any

from sqlkiln.docs.catalog import Catalog
from sqlkiln.docs.column_lineage import ColumnLineage, column_anchor
from sqlkiln.docs.layout import lay_out
from sqlkiln.docs.pictures import box_width, drawn_parents, tight_width, two_lines
from sqlkiln.docs.prose import Prose


def data_files(catalog: Catalog, lineage: ColumnLineage, prose: Prose) -> dict[str, str]:
    """Rows name one another by path, a row to a line, so that a small edit gives a small diff."""
    entries = sorted([*catalog.nodes.values(), *catalog.macros.values()], key=lambda entry: entry.path)
    nodes = [entry for entry in entries if entry.id in catalog.nodes]
    parents = drawn_parents(catalog)
    places = lay_out(parents)

    def path(id: str) -> str:
        return catalog.nodes[id].path

    pages = ([entry.path, entry.label, entry.kind, entry.detail, entry.folder] for entry in entries)
    graph = (
        [
            e.path,
            two_lines(e.label),
            box_width(e.label),
            tight_width(e.label),
            places[e.id].layer,
            places[e.id].heights,
            [*map(path, parents[e.id])],
        ]
        for e in nodes
    )
    texts = (
        [e.path, prose.text(e.description), catalog.project.nodes[e.id].tags if e.id in catalog.nodes else []]
        for e in entries
    )
    columns = (
        [
            entry.path,
            column.name,
            "" if (anchor := column_anchor(column.name)) == f"column-{column.name}" else anchor,
            column.type.lower(),
            "" if column.inherited_from else prose.text(column.description),
            int(column.unchanged),
            [[path(origin.node), origin.column] for origin in column.origins],
        ]
        for entry in nodes
        for column in lineage.columns[entry.id].values()
    )
    tables: dict[str, Iterable[list[Any]]] = {"pages": pages, "graph": graph, "texts": texts, "columns": columns}
    return {f"sqlkiln/data/{name}.js": _script(name, rows) for name, rows in tables.items()}


def _script(name: str, rows: Iterable[list[Any]]) -> str:
    encode = json.JSONEncoder(separators=(",", ":")).encode
    lines = "".join(f"{encode(row)},\n" for row in rows).replace("<", "\\u003c")
    return f"sqlkiln.data.{name} = [\n{lines}];\n"
