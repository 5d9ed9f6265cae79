import json
import shutil

import pytest

from support.comparing import contents, run_dbt
from support.projects import EXAMPLE, ProjectFolder, sqlkiln

pytestmark = pytest.mark.slow


def test_the_example_gives_dbts_relations_on_both_runs(dbt, two_databases, tmp_path):
    root = shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("target", "*.duckdb*"))

    def use(database):
        output = database.profile | {"schema": "analytics", "threads": 2}
        (root / "profiles.yml").write_text(json.dumps({"roastery": {"target": "dev", "outputs": {"dev": output}}}))

    theirs, ours = two_databases
    for _ in range(2):
        use(theirs)
        run_dbt(dbt, root, "build")
        use(ours)
        assert sqlkiln("build", "--project-dir", root, "--profiles-dir", root).exit_code == 0
        expected, found = contents(theirs), contents(ours)
        for relations in (expected, found):
            log = relations['"analytics_audit"."run_log"']
            log["rows"] = log["rows"].total()  # it holds the clock
        assert len(expected) > 20
        assert found == expected


# No two share a weekday: going back a whole number of weeks, dbt counts one too many.
MOMENTS = (
    "2019-12-28 23:59:59.9",
    "2019-12-29 00:00:00.1",
    "2020-01-01",
    "2024-02-29 12:30:45.678912",
    "2021-07-05 06:00",
)
PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond")
EXPRESSIONS = [
    *(f"dbt.datediff('x.moment', 'y.moment', '{part}')" for part in PARTS),
    *(f"dbt.dateadd('{part}', 'y.n - 2', 'x.moment')" for part in ("year", "month", "week", "day", "hour")),
    *(f"dbt.last_day('x.moment', '{part}')" for part in ("year", "quarter", "month", "week")),
    *(f"dbt.split_part(\"'a|b|c'\", \"'|'\", {part})" for part in (1, 3, 4, -1)),
    *(f"dbt.cast('x.n', dbt.type_{name}())" for name in ("string", "float", "numeric", "bigint", "int", "boolean")),
    "dbt.date_trunc('month', 'x.moment')",
    "dbt.date(2024, 2, 29)",
    "dbt.hash('x.n')",
    "dbt.safe_cast(\"'12'\", dbt.type_int())",
    "dbt.cast_bool_to_text('x.n > y.n')",
    "dbt.equals('nullif(x.n, 1)', 'nullif(y.n, 1)')",
    "dbt.concat([dbt.string_literal(dbt.escape_single_quotes(\"it's\")), 'x.n'])",
    "dbt.length(dbt.replace(\"'abca'\", \"'a'\", \"'zz'\"))",
    "dbt.position(\"'c'\", dbt.right(\"'abcd'\", 'x.n'))",
    "dbt.array_concat(dbt.array_append(dbt.array_construct([1, 2]), 'x.n'), dbt.array_construct([]))",
]
AGGREGATES = [
    "dbt.listagg('cast(n as text)', \"'-'\", 'order by n desc')",
    "dbt.listagg('cast(n as text)', order_by_clause='order by n', limit_num=2)",
    "dbt.bool_or('n > 3')",
    "dbt.any_value('n * 0')",
]


def test_cross_database_macros_give_dbts_values_and_types(dbt, two_databases, tmp_path):
    def columns(calls):
        return ",\n".join(f"{{{{ {call} }}}} as c{index}" for index, call in enumerate(calls))

    moments = " union all ".join(f"select {n} as n, timestamp '{text}' as moment" for n, text in enumerate(MOMENTS))
    project = ProjectFolder(tmp_path / "project").write(
        {
            "models/moments.sql": moments,
            "models/pairs.sql": f"select x.n, y.n as m, {columns(EXPRESSIONS)} from {{{{ ref('moments') }}}} x, {{{{ ref('moments') }}}} y",
            "models/totals.sql": f"select {columns(AGGREGATES)} from {{{{ ref('moments') }}}}",
            "models/series.sql": "{{ dbt.generate_series(5) }}",
            "models/sets.sql": "select 1 as n {{ dbt.except() }} select 2 {{ dbt.intersect() }} select 3",
            "models/days.sql": "{{ dbt.date_spine('day', dbt.date(2024, 2, 27), dbt.date(2024, 3, 2)) }}",
            "models/months.sql": "{{ dbt.date_spine('month', dbt.date(2023, 11, 30), dbt.date(2024, 3, 2)) }}",
        }
    )
    theirs, ours = two_databases
    project.use(theirs.profile)
    run_dbt(dbt, project.root, "build")
    project.use(ours.profile)
    project.ok("build")
    expected, found = contents(theirs), contents(ours)
    assert len(expected) == 7
    for name, relation in expected.items():
        assert found[name]["columns"] == relation["columns"]
        assert sorted(found[name]["rows"].elements(), key=str) == sorted(relation["rows"].elements(), key=str)
