"""The tests and constraints on each node, in the words that a page uses."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from sqlkiln.columns import Origin
from sqlkiln.docs.catalog import Catalog
from sqlkiln.docs.column_lineage import ColumnLineage, matching
from sqlkiln.project.nodes import Node


class Check(Struct, frozen=True):
    sort: str  # Test, Unit test or Constraint
    label: str
    column: str | None = None
    detail: str = ""
    description: str = ""
    target: Origin | None = None  # the column that a relationships test points at
    only_warns: bool = False

    @property
    def is_test(self) -> bool:
        return self.sort != "Constraint"


def checks_by_node(catalog: Catalog, lineage: ColumnLineage) -> dict[str, list[Check]]:
    nodes = catalog.project.nodes
    found = {id: list(_constraints(nodes[id], lineage)) for id in catalog.nodes}
    for node in nodes.values():
        if node.test and node.test.subject_id in found:
            found[node.test.subject_id].append(_generic(node, lineage))
        elif node.kind in ("test", "unit_test") and not node.test:
            sort = "Test" if node.kind == "test" else "Unit test"
            check = Check(sort, node.name, None, f"In {node.at.path}", node.description, None, _only_warns(node))
            for id in node.depends_on:
                found.get(id, []).append(check)
    return found


def in_words(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {in_words(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(in_words, value))
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "null"}[value]
    return str(value)


def _only_warns(test: Node) -> bool:
    return str(test.config.get("severity")).lower() == "warn"


def _generic(node: Node, lineage: ColumnLineage) -> Check:
    assert node.test
    test, target = node.test, None
    column = matching(lineage.columns[test.subject_id], test.column) if test.column else None
    arguments = {key: value for key, value in test.arguments.items() if key != "column_name" or not column}
    if test.name == "relationships":
        other = next((id for id in node.depends_on if id != test.subject_id), test.subject_id)
        if field := matching(lineage.columns.get(other, {}), str(arguments.get("field"))):
            target, arguments = Origin(other, field), {}
    if node.config.get("where"):
        arguments["where"] = node.config["where"]
    detail = in_words(arguments["values"] if list(arguments) == ["values"] else arguments)
    label = f"{test.namespace}.{test.name}" if test.namespace else test.name
    return Check("Test", label, column, detail, node.description, target, _only_warns(node))


def _constraints(node: Node, lineage: ColumnLineage) -> Iterator[Check]:
    def check(constraint: dict[str, Any], column: str | None) -> Check:
        detail = [constraint[key] for key in ("columns", "expression", "to", "to_columns") if constraint.get(key)]
        return Check("Constraint", str(constraint.get("type")).replace("_", " "), column, in_words(detail))

    yield from (check(constraint, None) for constraint in node.details.get("constraints") or ())
    for column in lineage.columns[node.id].values():
        yield from (check(found, column.name) for found in (column.declared.constraints if column.declared else ()))
