"""Answers one node's questions: by inference, then by evaluation, then from the lock file or the warehouse."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from sqlkiln import sql_text
from sqlkiln.analysis.results import Input
from sqlkiln.columns import Column
from sqlkiln.compilation import run_values
from sqlkiln.compilation.node_scripts import bare_name
from sqlkiln.compilation.planning import runs_incrementally
from sqlkiln.compilation.results import Shape
from sqlkiln.compilation.seeds import seed_table
from sqlkiln.compilation.statements import sorted_statements, statement_scripts
from sqlkiln.compilation.world import Live, Published, Reader
from sqlkiln.diagnostics import ProjectError
from sqlkiln.facts.lock import lock_name, plain_rows
from sqlkiln.facts.questions import Answer, ColumnsOf, KindOf, Query, Question, probe_sql, question_key
from sqlkiln.graph.walks import ancestors
from sqlkiln.project.nodes import Node, Reference, RelationName
from sqlkiln.templating.deferred import MARKER, run_marker
from sqlkiln.templating.failures import RenderError, Signal
from sqlkiln.templating.node_views import node_view
from sqlkiln.templating.surroundings import Resolved
from sqlkiln.warehouses.plans import Guard

UNANSWERED = "unanswered"
_WRITTEN_NAME = re.compile(r'(?i)\b(?:table|view|into|update|from)\s+(?:if\s+(?:not\s+)?exists\s+)?([\w".]*\w)')
_RESULT_WORDS = {"pass": "success", "error": "error", "skip": "skipped", "warn": "warn"}
_TEST_RESULT_WORDS = _RESULT_WORDS | {"pass": "pass", "error": "fail"}


class NotBuiltYet(Signal):
    """The incremental form asks about its own table, and there is none."""


class AskedTooEarly(Signal):
    """A post-hook asks the live warehouse, which its node has not reached yet."""


class Answers:
    """The Facts of one node. Its public fields say which part of the node is being rendered."""

    def __init__(self, reader: Reader, node: Node) -> None:
        self.reader, self.world, self.node = reader, reader.world, node
        self.syntax = self.world.warehouse.syntax
        self.incremental = False
        self.own_shape: Shape | None = None  # once its query is analysed
        self.is_built = False  # in its post-hooks
        self.may_ask_live = True
        self.read_incremental = False
        self.ephemerals: dict[str, None] = {}
        self.short_names: dict[str, str] = {}
        self._guards: dict[str, Guard] = {}
        self._statements: list[str] = []
        self._unanswered: dict[int, None] = {}
        self._early_steps = 0

    def published(self, id: str) -> Published | None:
        self.reader.note("node", id)
        return self.world.published.get(id)

    def parent(self, reference: Reference) -> Node:
        parent = self.world.names.find(reference, self.node.package)
        if parent is None or (parent.id not in self.node.depends_on and parent.id != self.node.id):
            call = (
                f"{reference.function}({', '.join(repr(part) for part in (reference.scope, reference.name) if part)})"
            )
            if parent is None and reference in self.node.references:
                raise ProjectError  # linking has reported it
            help = f"add the line -- depends_on: {{{{ {call} }}}}"
            raise RenderError(
                "hidden-ref", f"{call} is reached only when `execute` is true or on incremental runs", help
            )
        return parent

    def resolve(self, reference: Reference) -> Resolved:
        parent = self.parent(reference)
        published = self.published(parent.id)
        if parent.relation is None:
            raise ProjectError  # parsing has reported it
        if parent.materialized != "ephemeral":
            return Resolved(parent.relation, None, self._batch_filter(parent))
        if published is None or published.inline is None:
            if published and published.fault:
                raise ProjectError(published.fault)
            raise RenderError("ephemeral-ref", f"{parent.name} is ephemeral, so only a model or a test can read it")
        self.ephemerals[parent.id] = None
        return Resolved(parent.relation, self.inline_name(parent), self._batch_filter(parent))

    def _batch_filter(self, parent: Node) -> Callable[[str], str] | None:
        if not self.node.is_microbatch or (self.own_shape and not self.incremental):
            return None  # hooks run once, around all the batches
        self.reader.note("definition", parent.id)
        if not (event_time := parent.config.get("event_time")):
            return None
        start, end = (f"'{run_marker(name)}'" for name in ("batch_start", "batch_end"))
        alias = bare_name(f"batch_of_{parent.name}", self.world.warehouse)
        values = {"event_time": event_time, "start": start, "end": end, "alias": alias}
        return lambda name: self.world.writer.render("scripts/batch_rows.sql", relation=name, **values)

    def inline_name(self, node: Node) -> str:
        return bare_name(f"__dbt__cte__{node.relation and node.relation.identifier}", self.world.warehouse)

    def written(self, relation: RelationName) -> None:
        self.short_names[".".join(self.world.warehouse.written(relation))] = self.world.stored(relation).sql

    def finished(self, sql: str) -> str:
        """Rendered SQL as a script holds it."""
        return sql_text.tidy(sql_text.replace_in_code(sql, self.short_names, self.syntax), self.syntax)

    def is_incremental(self) -> bool:
        self.read_incremental = True
        return self.incremental

    def _is_own(self, relation: RelationName) -> bool:
        return bool(
            self.node.relation
            and self.node.is_stored
            and self.world.key_of(relation) == self.world.key_of(self.node.relation)
        )

    def builder(self, relation: RelationName) -> tuple[Node, Published] | None:
        """The node that builds a relation, if it is sure to have been built before this one."""
        key = self.world.key_of(relation)
        self.reader.note("builder", key)
        parents = (self.world.nodes[id] for id in self.node.depends_on)
        inlined = (node.id for node in parents if node.materialized == "ephemeral" and node.relation == relation)
        id = next(inlined, self.world.builders.get(key))
        if id is None or self.node.kind == "seed" or self.node.details.get("when") == "on-run-start":
            return None
        if self.world.nodes[id].kind != "seed" and id not in self.node.depends_on:
            self.reader.note("graph")
            if id not in ancestors(self.world.nodes, [self.node.id]):
                return None
        published = self.published(id)
        return (self.world.nodes[id], published) if published else None

    def kind_of(self, relation: RelationName) -> str | None:
        if self._is_own(relation):
            if self.is_built:
                return _kind(self.node)
            if runs_incrementally(self.node, self.world.options):
                return "table" if self.is_incremental() else None
        elif (built := self.builder(relation)) and (built[1].shape.exists or built[1].inline):
            return _kind(built[0])
        rows = self.answer(KindOf(self.world.stored(relation))).rows
        return str(rows[0][0]) if rows else None

    def _inferred(self, relation: RelationName) -> Shape | None:
        node, shape = self.node, self.own_shape if self.incremental or self.is_built else None
        if not self._is_own(relation):
            if (built := self.builder(relation)) is None:
                return None
            node, shape = built[0], built[1].shape
            if shape.columns is None and built[1].fault:
                raise ProjectError(built[1].fault)
        if self.world.is_build and node.materialized in ("incremental", "snapshot"):
            return None  # such a table keeps columns that its query has lost
        return shape if shape and shape.columns is not None else None

    def column_names(self, relation: RelationName) -> list[str]:
        if shape := self._inferred(relation):
            for source in shape.names_rest_on:
                self.answer(ColumnsOf(source))
            return [column.name for column in shape.columns or ()]
        return [column.name for column in self._asked_columns(relation)]

    def column_type(self, relation: RelationName, column: str) -> str:
        shape = self._inferred(relation)
        if shape and (type := next((found.type for found in shape.columns or () if found.name == column), None)):
            for source in shape.types_rest_on:
                self.answer(ColumnsOf(source))
            return type
        if type := next((found.type for found in self._asked_columns(relation) if found.name == column), None):
            return type
        message = (
            f'{self.world.stored(relation).sql} had no column "{column}" when the warehouse was asked for its type'
        )
        raise RenderError("stale-answer", message, "build it, then run `sqlkiln record`")

    def _asked_columns(self, relation: RelationName) -> list[Column]:
        built = self.builder(relation)
        if built and built[1].inline:
            raise RenderError(
                "unknown-columns",
                f"the columns of {built[0].name} cannot be inferred, and it is ephemeral",
                "make it a view",
            )
        rows = self.answer(ColumnsOf(self.world.stored(relation))).rows
        if not rows and built and built[1].shape.exists:
            message = f"the columns of {built[0].name} cannot be inferred, and it had not been built when the warehouse was asked"
            raise RenderError(
                "stale-answer", message, f"run `sqlkiln build --select +{built[0].name}`, then `sqlkiln record`"
            )
        return [Column(row[0], row[1]) for row in rows]

    def inputs(self, ids: tuple[str, ...]) -> list[Input]:
        found = []
        for id in ids:
            node, published = self.world.nodes[id], self.published(id)
            if node.relation:
                spellings = [
                    self.world.stored(node.relation).sql,
                    ".".join(self.world.warehouse.written(node.relation)),
                ]
                spellings = [self.inline_name(node)] if node.materialized == "ephemeral" else spellings
                found.append(Input(id, node.name, tuple(spellings), published.shape.columns if published else None))
        return found

    def query_columns(self, sql: str) -> list[tuple[str, str | None]]:
        from sqlkiln.analysis.query import analyse

        sql = self.finished(sql_text.without_semicolon(sql, self.syntax))
        shapes = [found.shape for found in map(self.published, self.node.depends_on) if found]
        if not any(shape.types_rest_on for shape in shapes):
            if columns := analyse(sql, self.inputs(self.node.depends_on), self.world.warehouse).columns:
                return [(column.name, column.type) for column in columns]
        names = self.answer(Query(self.world.writer.render("questions/names.sql", query=sql))).columns
        return [(name, None) for name in names]

    def statement(self, sql: str) -> int:
        self._statements.append(self.finished(sql))
        self._unanswered[len(self._statements) - 1] = None
        return len(self._statements) - 1

    def take_statements(self) -> list[str]:
        """Those whose result no macro has looked at. They are run for their effect, so they belong in the script."""
        taken, self._unanswered = [self._statements[number] for number in self._unanswered], {}
        return taken

    def take_guards(self) -> tuple[Guard, ...]:
        taken, self._guards = tuple(self._guards.values()), {}
        return taken

    def result(self, statement: int) -> Answer:
        sql = self._statements[statement]
        if not sql_text.only_reads(sql, self.syntax):
            return Answer((), ())
        self._unanswered.pop(statement, None)
        if MARKER.search(sql := run_values.as_constants(sql, self.reader)):
            raise RenderError("secret", "a query that is answered while compiling cannot hold a secret")
        return self._evaluated(sql) or self.answer(Query(sql))

    def _evaluated(self, sql: str) -> Answer | None:
        if self.world.is_build or self._unanswered:
            return None
        from sqlkiln.analysis.portability import evaluated

        self.reader.note("seeds")
        nodes = self.world.nodes
        named = (
            node for node in nodes.values() if node.kind == "seed" and node.relation and node.relation.identifier in sql
        )
        seeds = [seed.id for seed in named if seed.id != self.node.id and not seed.config.get("post-hook")]
        result = evaluated(
            sql, self.inputs(tuple(seeds)), lambda id: seed_table(self.world, nodes[id]), self.world.warehouse
        )
        return Answer(result[0], plain_rows(result[1])) if result else None

    def answer(self, question: Question) -> Answer:
        own = self.node.relation and self.world.stored(self.node.relation)
        is_about_own = own and (own.sql in question.sql if isinstance(question, Query) else question.relation == own)
        if own and is_about_own and self.incremental and not self.is_built:
            if self._look_up(KindOf(own), question).rows != (("table",),):
                self._guard(KindOf(own))
                raise NotBuiltYet
        answer = self._look_up(question, question)
        self._guard(question)
        return answer

    def _look_up(self, question: Question, wanted: Question) -> Answer:
        key, live = question_key(question), self.world.live
        self.reader.note("answer", key)
        writes = [
            self._statements[n] for n in self._unanswered if not sql_text.only_reads(self._statements[n], self.syntax)
        ]
        if not self.world.is_build and (culprit := _statement_that_changes(question, writes)):
            message = f"{self.node.name} asks for {question} after it has run `{culprit[:80]}`"
            raise RenderError(
                "asks-after-writing", message, "a bundle cannot wait for that: use `sqlkiln build`, or make it a model"
            )
        if live:
            if self.world.is_build and not self.may_ask_live:
                raise AskedTooEarly
            self.reader.is_repeatable = False
            if self.world.is_build and writes:
                self.apply_statements(live)
            return live.ask(question)
        if key not in self.world.recorded:
            help = f"run `sqlkiln record`, and commit {lock_name(self.world.configuration.target_name)}"
            raise RenderError(UNANSWERED, f"{self.node.name} needs {wanted}, which only the warehouse knows", help)
        return self.world.recorded[key][1]

    def apply_statements(self, live: Live) -> None:
        """Runs now what would have gone into the script."""
        self._early_steps += 1
        statements = sorted_statements(self.take_statements(), self.reader)
        live.apply_now(statement_scripts(self.reader, self.node, "hook", statements, f"early-{self._early_steps}"))

    def _guard(self, question: Question) -> None:
        if recorded := self.world.recorded.get(key := question_key(question)):
            message = f"{self.node.name} was compiled from an answer that has changed: {question}. Run sqlkiln record, then compile again."
            self._guards[key] = Guard(probe_sql(question, self.world.writer), recorded[1].fingerprint, message)

    def nodes(self) -> Mapping[str, Node]:
        self.reader.note("graph")
        return self.world.nodes

    def selected(self) -> list[str]:
        self.reader.note("selected")
        return [
            id
            for id in self.world.selected
            if self.world.nodes[id].kind not in ("operation", "source", "analysis", "exposure")
        ]

    def results(self) -> list[dict[str, Any]]:
        if not (self.world.live and self.world.is_build):
            help = "a bundle is written before anything runs: use `sqlkiln build`, or read the executor's results file"
            raise RenderError(
                UNANSWERED if self.world.is_build else "needs-results",
                f"{self.node.name} reads the run's `results`",
                help,
            )
        self.reader.is_repeatable = False
        nodes = self.world.nodes
        views: list[dict[str, Any]] = []
        for id, status, message, seconds in self.world.live.results():
            if id in nodes and nodes[id].kind != "operation":
                words = _TEST_RESULT_WORDS if nodes[id].kind in ("test", "unit_test") else _RESULT_WORDS
                view = {"node": node_view(nodes[id], self.world.warehouse), "status": words[status], "message": message}
                views.append(view | {"execution_time": seconds, "adapter_response": {}, "failures": None, "timing": []})
        return views


def _statement_that_changes(question: Question, writes: list[str]) -> str | None:
    asked = set(re.findall(r"\w+", question.sql if isinstance(question, Query) else question.relation.name))
    for statement in writes:
        if (target := _WRITTEN_NAME.search(statement)) and re.findall(r"\w+", target[1])[-1] in asked:
            return statement
    return None


def _kind(node: Node) -> str | None:
    if node.materialized == "ephemeral":
        return None
    return node.materialized if node.materialized in ("view", "materialized_view") else "table"
