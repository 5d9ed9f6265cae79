"""Whatever analysis claims of a query, the engine's catalog must confirm."""

import re

import pytest
from msgspec.structs import replace

from sqlkiln.analysis.query import analyse

NAME = re.compile(r"\b[a-z_]\w*\b(?!\()", re.IGNORECASE)


def assert_none(faults):
    faults = [fault for fault in faults if fault]
    assert not faults, "\n".join(faults)


def test_everyday_queries_are_fully_known(engine):
    def fault(sql):
        columns, stored = engine.analyse(sql).columns, engine.stored(sql)
        claimed = columns and [(column.name, column.type) for column in columns]
        return (not stored or claimed != stored) and f"{sql}\n  claimed {claimed}\n  stored  {stored}"

    assert_none(map(fault, engine.queries("typed")))


@pytest.mark.parametrize("kind", ["view", "table"])
def test_no_claim_is_wrong_whichever_inputs_are_known(engine, kind):
    variants = [engine.inputs, []]
    variants += [
        [replace(item, columns=None) if item is lost else item for item in engine.inputs] for lost in engine.inputs
    ]

    def faults(sql):
        stored = engine.stored(sql, kind)
        if stored is None:
            return [f"{sql}\n  the engine refuses it"]
        fault = engine.contradiction(sql, engine.analyse(sql), stored)
        # With no column list to go by, a name is taken to be stored in the case in which it is written.
        folded = [(name.lower(), type_) for name, type_ in stored]
        others = (lowered(analyse(sql, inputs, engine.warehouse)) for inputs in (variants if kind == "view" else []))
        return [fault or next(filter(None, (engine.contradiction(sql, other, folded) for other in others)), None)]

    assert_none(fault for sql in engine.queries("typed") + engine.queries("hard") for fault in faults(sql))


def lowered(analysis):
    columns = analysis.columns and tuple(replace(column, name=column.name.lower()) for column in analysis.columns)
    return replace(analysis, columns=columns)


def misspellings(engine, words):
    for sql in engine.queries("typed") + engine.queries("hard"):
        for name in NAME.finditer(sql):
            for word in words:
                yield sql[: name.start()] + word + sql[name.end() :]


def test_every_problem_is_one_that_the_engine_refuses(engine):
    reported = [sql for sql in misspellings(engine, ["nope"]) if engine.analyse(sql).problems]
    assert len(reported) > 400
    assert_none(engine.stored(sql) is not None and sql for sql in reported)


@pytest.mark.slow
def test_queries_with_a_word_changed_draw_no_wrong_claim(engine):
    changed = misspellings(engine, ["nope", "id", "name", "o", "orders", "null", "", "*", "day"])
    judged = ((sql, engine.stored(sql)) for sql in changed)
    assert_none(engine.contradiction(sql, engine.analyse(sql), stored) for sql, stored in judged if stored is not None)
