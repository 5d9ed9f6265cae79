"""What a project declares: its nodes, macros and doc blocks."""

import re
from typing import Any, Literal

from msgspec import Struct

from sqlkiln.diagnostics import Location

Kind = Literal["model", "seed", "snapshot", "test", "unit_test", "analysis", "source", "exposure", "operation"]


class RelationName(Struct, frozen=True, array_like=True, gc=False):
    """A relation as the project names it."""

    database: str
    schema: str
    identifier: str
    quoted: tuple[bool, bool, bool] = (True, True, True)


class Reference(Struct, frozen=True, array_like=True, gc=False):
    """A call of ref() or source(). For a source, `scope` is the source's name; for a ref, the package, if given."""

    function: Literal["ref", "source"]
    scope: str | None
    name: str
    version: str | None = None


class DeclaredColumn(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A column as a properties file describes it."""

    name: str
    line: int = 0
    description: str = ""
    data_type: str | None = None
    quote: bool = False
    constraints: tuple[dict[str, Any], ...] = ()
    meta: dict[str, Any] = {}
    tags: tuple[str, ...] = ()
    policy_tags: tuple[str, ...] = ()


class GenericTest(Struct, frozen=True, array_like=True, gc=False):
    """One use of a generic test, such as `unique`, in a properties file."""

    name: str
    namespace: str | None
    arguments: dict[str, Any]  # as written: values may hold Jinja
    subject: Reference  # the node that it is declared on
    subject_id: str
    column: str | None = None


class Node(Struct, frozen=True, kw_only=True, array_like=True, gc=False):
    id: str  # dbt's unique_id, such as model.shop.orders or source.shop.raw.orders
    kind: Kind
    name: str
    package: str
    fqn: tuple[str, ...]
    at: Location  # where its code starts, or else where it is declared
    properties_at: Location | None = None  # its entry in a properties file
    code: str = ""  # the author's text, Jinja and all
    config: dict[str, Any] = {}  # merged, with dbt's key names; unset keys are absent
    description: str = ""  # Markdown, with doc blocks filled in
    columns: tuple[DeclaredColumn, ...] = ()
    relation: RelationName | None = None  # None for what is stored nowhere, except ephemeral models
    references: tuple[Reference, ...] = ()
    depends_on: tuple[str, ...] = ()  # the ids that the references resolve to
    test: GenericTest | None = None
    # The other keys of its properties entry, in dbt's words:
    #   source     source_name, source_description, loader, loaded_at_field, loaded_at_query, freshness
    #   exposure   type, label, maturity, url, owner
    #   model      constraints, version, latest_version, deprecation_date
    #   unit_test  model, given, expect, overrides
    details: dict[str, Any] = {}
    inner_path: str = ""  # below the folder of its kind, such as marts/orders.sql
    digest: str = ""  # of everything above that came from the project's files

    @property
    def materialized(self) -> str:
        return str(self.config.get("materialized", self.kind))

    @property
    def tags(self) -> list[str]:
        return list(self.config.get("tags", ()))

    @property
    def is_enabled(self) -> bool:
        return self.config.get("enabled") is not False

    @property
    def is_microbatch(self) -> bool:
        return self.materialized == "incremental" and self.config.get("incremental_strategy") == "microbatch"

    @property
    def is_stored(self) -> bool:
        """Whether the bundle builds a relation for it."""
        return self.kind in ("model", "seed", "snapshot") and self.materialized != "ephemeral"

    def place(self, start: int, end: int) -> Location:
        """The place of a stretch of its code."""
        line_start = self.code.rfind("\n", 0, start) + 1
        return Location(
            self.at.path, self.at.line + self.code.count("\n", 0, start), start - line_start + 1, end - start
        )

    def place_of_config(self, key: str) -> Location:
        """Where its code sets a config, or else the best guess."""
        found = re.search(rf"\b({re.escape(key)})['\"]?\s*[=:]", self.code)
        return self.place(*found.span(1)) if found else self.properties_at or self.at

    def place_of_hook(self, sql: str) -> Location:
        start = self.code.find(sql)
        return self.place(start, start) if start >= 0 else Location(self.at.path)


class Macro(Struct, frozen=True, omit_defaults=True):
    name: str  # a generic test's macro is named test_<name>
    package: str
    at: Location
    code: str  # the whole block
    description: str = ""
    arguments: tuple[dict[str, Any], ...] = ()  # name, type and description, as documented
    show_in_docs: bool = True

    @property
    def id(self) -> str:
        return f"macro.{self.package}.{self.name}"


class DocBlock(Struct, frozen=True):
    name: str
    package: str
    at: Location
    text: str
