"""One draft to its nodes: rendered with `execute` false, to find its refs, its config and its relation's name."""

from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sqlkiln.compilation import declared
from sqlkiln.compilation.cache import digest
from sqlkiln.compilation.first_pass import FirstPass
from sqlkiln.compilation.test_nodes import test_nodes
from sqlkiln.compilation.world import Reader
from sqlkiln.diagnostics import Diagnostic, ProjectError
from sqlkiln.project.drafts import Draft
from sqlkiln.project.nodes import Macro, Node
from sqlkiln.templating.failures import RenderError


class Parsed(Struct, frozen=True, array_like=True):
    nodes: tuple[Node, ...] = ()
    macro: Macro | None = None  # with its documentation
    diagnostics: tuple[Diagnostic, ...] = ()


class _AnyTime(Reader):
    def __init__(self, reader: Reader, moment: datetime) -> None:
        super().__init__(reader.world)
        self.reads, self._moment = reader.reads, moment

    def clock(self) -> datetime:
        self.note("clock")
        return self._moment


def parse(reader: Reader, draft: Draft) -> Parsed:
    """A node that reads the clock fails when it is compiled, so here it need only show its refs and config."""
    parsed = _parse(reader, draft)
    if any(diagnostic.code == "needs-clock" for diagnostic in parsed.diagnostics):
        moments = (datetime(2001, 1, 1, tzinfo=UTC), datetime(2032, 8, 28, 18, 38, 48, 8000, tzinfo=UTC))
        early, late = (_parse(_AnyTime(reader, moment), draft) for moment in moments)
        return early if early == late and all(node.is_enabled for node in early.nodes) else parsed
    return parsed


def _parse(reader: Reader, draft: Draft) -> Parsed:
    first = FirstPass(reader, draft)
    if draft.kind == "group":
        return Parsed()
    nodes, macro = [first.node], None
    try:
        if draft.kind == "macro":
            nodes = []
            macro = declared.documented_macro(first)
        else:
            nodes = [declared.READERS.get(draft.kind, declared.code_node)(first)]
            if nodes[0].is_enabled and draft.entry:
                nodes += test_nodes(first, nodes[0])
    except ProjectError as problem:
        first.diagnostics += problem.diagnostics
    except RenderError as problem:
        first.diagnostics.append(problem.diagnostic(draft.at))
    except (AttributeError, TypeError, KeyError, ValueError) as problem:
        if not draft.entry:
            raise
        message, help = (
            "a key of this entry holds the wrong kind of value",
            f"compare it with dbt's reference ({problem})",
        )
        first.diagnostics.append(Diagnostic("invalid-properties", message, draft.entry.at, help))
    if nodes and nodes[0] is first.node:
        nodes = [replace(first.node, details=first.node.details | {"is_broken": True})]
    return Parsed(tuple(_sealed(node, draft) for node in nodes), macro, tuple(first.diagnostics))


def _sealed(node: Node, draft: Draft) -> Node:
    content: Any = (node, draft.code if node.kind == "seed" else None)
    return replace(node, digest=digest(msgspec.msgpack.encode(content)))
