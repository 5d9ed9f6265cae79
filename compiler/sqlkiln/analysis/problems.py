"""Reports a name that resolves to nothing, if the warehouse is certain to refuse it."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from sqlglot import exp

from sqlkiln.analysis.results import Problem
from sqlkiln.analysis.scopes import UNNAMED, Reading, Relation, Scope, distinct

_MAX_PROBLEMS = 100  # in one query: each costs a search for a close name
_MAX_LISTED = 8
_BEFORE_TEXT = re.compile(r"\s*(?:'|\$|&)")  # a typed literal, or a prefix of one, that was taken for a column


def may_be_a_column(reading: Reading, key: str, scope: Scope) -> bool:
    return any(
        key in level.aliases or any(relation.unknown or key in reading.index(relation) for _, relation in level.sources)
        for level in scope.outward()
    )


def no_such_column(reading: Reading, identifier: exp.Expr, scope: Scope) -> None:
    levels = scope.outward()
    if any(level.lenient or UNNAMED in level.aliases for level in levels):
        return
    relations = [relation for level in levels for _, relation in level.sources]
    aliases = [column.name for level in levels for column in level.aliases.values()]
    _missing(reading, identifier, relations, aliases)


def not_in_relation(reading: Reading, identifier: exp.Expr, relation: Relation) -> None:
    _missing(reading, identifier, [relation], [])


def no_such_relation(reading: Reading, identifier: exp.Expr, scope: Scope) -> None:
    levels = scope.outward()
    aliases = [alias for level in levels for alias, _ in level.sources]
    relations = [relation for level in levels for _, relation in level.sources]
    if UNNAMED in aliases or any(level.lenient for level in levels):
        return
    if not reading.rules.bare_struct_fields:
        relations = []
    message = f'nothing in the FROM clause is called "{identifier.name}"'
    _report(reading, identifier, "unknown-alias", message, aliases, relations)


def _missing(reading: Reading, identifier: exp.Expr, relations: Sequence[Relation], aliases: Iterable[str]) -> None:
    labels = list(dict.fromkeys(relation.label or "the subquery" for relation in relations))
    if len(labels) == 1:
        message = f'{labels[0]} has no column "{identifier.name}"'
    elif labels:
        message = f'none of {", ".join(labels)} has a column "{identifier.name}"'
    else:
        message = f'there is no FROM clause to give a column "{identifier.name}"'
    names = [*(column.name for relation in relations for column in relation.columns), *aliases]
    _report(reading, identifier, "unknown-column", message, names, relations)


def _report(
    reading: Reading, identifier: exp.Expr, code: str, message: str, names: list[str], relations: Sequence[Relation]
) -> None:
    reading.all_resolved = False
    start, end = identifier.meta.get("start"), identifier.meta.get("end")
    if reading.unsure or start is None or end is None or len(reading.problems) >= _MAX_PROBLEMS:
        return
    if _BEFORE_TEXT.match(reading.sql, end + 1) or any(UNNAMED in reading.index(relation) for relation in relations):
        return
    word, line = reading.sql[start : end + 1], reading.sql.count("\n", 0, start) + 1
    inputs = distinct(relation.starred for relation in relations)
    reading.problems[Problem(code, message, _help(reading, identifier, names), word, line, inputs)] = None


def _help(reading: Reading, identifier: exp.Expr, names: list[str]) -> str:
    written = identifier.name.lower()
    by_lower = {name.lower(): name for name in names}
    close = [written] if written in by_lower else get_close_matches(written, by_lower, n=1)
    if not close:
        listed = list(by_lower.values())
        return f"the choices are {', '.join(listed)}" if 0 < len(listed) <= _MAX_LISTED else ""
    name = by_lower[close[0]]
    if reading.warehouse.fold_unquoted(name) != name and not identifier.args.get("quoted"):
        warehouse = reading.warehouse
        return f"did you mean {warehouse.quote(name)}? It needs quotes, or {warehouse.title} changes its case"
    return f'did you mean "{name}"?'
