"""The project as a whole: how much of it is described and tested, and the ways to browse it."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from sqlkiln.docs.catalog import FOLDERS, Catalog, Entry, slug
from sqlkiln.docs.checks import Check
from sqlkiln.docs.column_lineage import ColumnLineage


class Coverage(Struct, frozen=True):
    label: str
    count: int
    total: int

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * self.count // self.total


class Group(Struct, frozen=True):
    title: str
    anchor: str
    entries: list[Entry]


def coverage(catalog: Catalog, lineage: ColumnLineage, checks: dict[str, list[Check]]) -> list[Coverage]:
    models = [entry for entry in catalog.nodes.values() if entry.kind == "model"]
    columns = [(m.id, c) for m in models for c in lineage.columns[m.id].values() if not c.is_stale]
    tested = {(m.id, check.column) for m in models for check in checks[m.id] if check.is_test}
    found = [
        Coverage("Models described", sum(bool(model.description.strip()) for model in models), len(models)),
        Coverage("Models tested", len({id for id, _ in tested}), len(models)),
        Coverage("Columns described", sum(bool(column.description) for _, column in columns), len(columns)),
        Coverage("Columns tested", sum((id, column.name) in tested for id, column in columns), len(columns)),
    ]
    return [figure for figure in found if figure.total]


def by_folder(catalog: Catalog) -> list[Group]:
    groups = _groups(catalog, catalog.nodes, lambda entry: ["/".join(entry.folder)])
    order = ["models", *FOLDERS.values(), "packages"]
    return sorted(groups, key=lambda group: order.index(group.entries[0].folder[0]))


def by_schema(catalog: Catalog) -> list[Group]:
    """The target's own database goes unnamed, as it does in the bundle."""
    project = catalog.project

    def schemas(entry: Entry) -> list[str]:
        node = project.nodes[entry.id]
        if not node.relation or not (node.is_stored or node.kind == "source"):
            return []
        stored = project.warehouse.stored_name(node.relation, project.target)
        return [".".join(filter(None, (stored.database, stored.schema)))]

    return _groups(catalog, catalog.nodes, schemas)


def by_tag(catalog: Catalog) -> list[Group]:
    def tags(entry: Entry) -> Iterable[str]:
        node = catalog.project.nodes[entry.id]
        return map(str, [*node.tags, *(tag for column in node.columns for tag in column.tags)])

    return _groups(catalog, catalog.nodes, tags)


def by_package(catalog: Catalog) -> list[Group]:
    groups = _groups(catalog, catalog.macros, lambda entry: entry.folder)
    return sorted(groups, key=lambda group: group.title != catalog.project.name)


def _groups(catalog: Catalog, ids: Iterable[str], titles: Callable[[Entry], Iterable[str]]) -> list[Group]:
    members: dict[str, list[Entry]] = {}
    for entry in catalog.by_label(ids):
        for title in dict.fromkeys(titles(entry)):
            members.setdefault(title, []).append(entry)
    return [Group(title, slug(title), members[title]) for title in sorted(members)]
