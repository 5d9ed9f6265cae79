"""Every rule for types, tried on every kind of operand, against the engine."""

import itertools
import random

import pytest

from sqlkiln.analysis.types import catalog_type

LITERALS = ["1", "-1", "300", "100000", "3000000000", "1.5", "0.001", "1e2", "'1'", "null", "true", "interval '1' day"]
LITERALS += ["null::text", "null::numeric(4, 1)", "1::numeric(18, 3)", "1::numeric(38, 10)", "sum(i8) over ()"]
PAIRS = [
    *(f"{{}} {symbol} {{}}" for symbol in ("+", "-", "*", "/", "%", "^", "//", "||", "->", "->>", "at time zone")),
    "case when b then {} else {} end",
    "case when b then {} when not b then {} end",
    "(select {} union all select {})",
    "(select x from (values ({}), ({})) as v (x))",
    "(select x from (select {} as x) l full join (select {} as x) r using (x))",
    "(select x from (select {} as x) l left join (select {} as x) r using (x))",
    "(select x from (select {} as x) l right join (select {} as x) r using (x))",
    "(select x from generate_series({}, {}) as s (x))",
    "(select x from generate_series({}, {}, interval '1 day') as s (x))",
    "array[{}, {}]",
    "lag({}, 1, {}) over ()",
    "coalesce({}, 0, {})",
    "coalesce(null, {}, {})",
    "coalesce('1', {}, {})",
]
SINGLES = ["-{}", "-({})", "({})[1]", "(select {})", "array[{}]", "unnest(array[{}])", "{} at time zone 'utc'"]
SINGLES += [f"extract({part} from {{}})" for part in ("year", "epoch", "second", "julian")]
CALLS = ["({})", "({}) over ()", "({}, {})", "({}, {}) over ()", "({}, {}, {})", "('day', {})", "('day', {}, {})"]
WRITTEN = ["numeric(28,6)", "DECIMAL (5)", "varchar(20)", "char(2)", " Double  Precision", "int[]", "varchar(3)[][]"]
WRITTEN += ["timestamp(3)", "timestamp(3) with time zone", "time(2)", "float(10)", "float(30)", "bpchar(2)", "float"]


def operands(engine):
    return [column.name for column in next(item for item in engine.inputs if item.node == "kinds").columns] + LITERALS


def wrong_types(engine, expressions):
    """The faults, and how many claims the engine judged."""
    faults, judged = [], 0
    for expression in expressions:
        sql = f"select {expression} as x from kinds"
        analysis = engine.analyse(sql)
        if analysis.columns and analysis.columns[0].type and (stored := engine.stored(sql)):
            judged += 1
            faults.append(engine.contradiction(sql, analysis, stored))
    return "\n".join(filter(None, faults)), judged


def combinations(engine):
    values = operands(engine)
    singles = [form.format(value) for form in SINGLES for value in values]
    return singles + [form.format(*pair) for form in PAIRS for pair in itertools.product(values, repeat=2)]


def calls(engine, tries):
    values, chance = operands(engine), random.Random(0)
    for name in engine.warehouse.rules.types.functions:
        yield f"{name}()"
        for form in CALLS:
            choices = list(itertools.product(values, repeat=min(form.count("{}"), 2)))
            for choice in chance.sample(choices, min(tries, len(choices))):
                yield name + form.format(*choice, chance.choice(["1", "'1'", choice[0]]))


def test_a_sample_of_operators_and_functions(engine):
    chance = random.Random(0)
    faults, judged = wrong_types(
        engine, chance.sample(combinations(engine), 500) + chance.sample([*calls(engine, 1)], 400)
    )
    assert not faults
    assert judged > 100


@pytest.mark.slow
def test_operators_and_functions_widely(engine):
    faults, judged = wrong_types(engine, [*random.Random(0).sample(combinations(engine), 5000), *calls(engine, 5)])
    assert not faults
    assert judged > 1500


def test_written_types_are_spelled_as_in_the_catalog(engine):
    unsure = []
    for written in [*engine.warehouse.rules.types.names, *WRITTEN]:
        sql = f"select cast(null as {written}) as x"
        stored, spelled = engine.stored(sql), catalog_type(written, engine.warehouse)
        assert spelled in (None, stored and stored[0][1]), written
        assert not stored or not engine.contradiction(sql, engine.analyse(sql), stored)
        unsure += [written] * (spelled is None)
    assert len(unsure) <= 5, unsure


@pytest.mark.parametrize(
    "written", ["", "my_enum", "int not null", "numeric(a)", "int; drop table t", "numeric(1,2,3)"]
)
def test_other_written_types_are_unknown(engine, written):
    assert catalog_type(written, engine.warehouse) is None
