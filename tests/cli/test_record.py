import pytest

from sqlkiln_apply.errors import ApplyError
from sqlkiln_apply.run import apply_bundle
from support.projects import ProjectFolder

SOURCES = "sources: [{name: raw, tables: [{name: t}, {name: u}]}]"
TYPED = """{% set row = run_query('select * from raw.t')[0] if execute %}
select '{{ (row.n + 1, row.price * 2, row.day.year, row.seen.hour, row.ok, row.nothing, row.ratio) | join(" ") if execute }}' as text"""


def prepared(tmp_path, database):
    database.execute("""
        create schema raw; create table raw.u (id int);
        create table raw.t as select 1 as n, cast(2.50 as numeric(5, 2)) as price, date '2024-02-29' as day,
          timestamp '2024-02-29 13:00' as seen, true as ok, cast(null as text) as nothing, cast(0.1 as double precision) as ratio
    """)
    return ProjectFolder(tmp_path / "p", database.profile).write({"models/s.yml": SOURCES, "models/m.sql": TYPED})


def test_values_keep_their_types_through_the_lock_file(tmp_path, database):
    project = prepared(tmp_path, database)
    assert "3 answers" in project.ok("record").stdout
    assert "no change" in project.ok("record").stdout
    project.use(database.unreachable)
    project.ok("compile")
    assert "'2 5.00 2024 13 True None 0.1'" in (project.bundle / "models" / "m.sql").read_text()


def test_record_writes_nothing_to_the_warehouse(tmp_path, database):
    project = prepared(tmp_path, database)
    database.execute("create sequence raw.counter")
    project.write({"models/m.sql": "{% do run_query('drop table raw.u') %} select 1"}).ok("record")
    project.write({"models/m.sql": "select {{ run_query(\"select nextval('raw.counter')\")[0][0] }}"})
    assert project.run("record").exit_code == 2
    assert database.execute("select nextval('raw.counter'), (select count(*) from raw.u)") == [(1, 0)]
    assert database.execute("select count(*) from information_schema.schemata where schema_name = 'a'") == [(0,)]


def test_a_selection_keeps_the_other_answers_and_a_whole_run_drops_unused_ones(tmp_path, duck):
    project = prepared(tmp_path, duck)
    project.ok("record")
    project.write({"models/m.sql": "select 1"})
    assert "3 answers" in project.ok("record", "--select", "source:raw.u").stdout
    assert "2 answers" in project.ok("record").stdout


def test_an_answer_that_never_holds_still_is_refused(tmp_path, duck):
    project = prepared(tmp_path, duck).write({"models/m.sql": "select {{ run_query('select random()')[0][0] }}"})
    assert "cannot be recorded" in project.run("record").output


def test_a_model_that_is_not_built_is_never_recorded_as_having_no_columns(tmp_path, duck):
    counted = "select {{ adapter.get_columns_in_relation(ref('up')) | length }}"
    project = prepared(tmp_path, duck).write({"models/up.sql": "select * from raw.t", "models/m.sql": counted})
    assert "sqlkiln build --select +up" in project.run("record").output
    assert project.run("compile").exit_code == 2


def test_a_damaged_or_newer_lock_file_is_named(tmp_path, duck):
    project = prepared(tmp_path, duck).write({"warehouse.dev.lock": '{\n  "format": 1,\n<<<<<<< HEAD\n'})
    assert "warehouse.dev.lock:3" in project.run("compile").output
    project.ok("record")
    project.write({"warehouse.dev.lock": '{"format": 99}'})
    assert "newer sqlkiln" in project.run("compile").output
    assert project.run("record").exit_code == 2


def test_a_secret_that_a_model_stored_is_never_read_back(project):
    env = {"API_KEY": "zq81-made-up"}
    project.write({"models/a.sql": "select '{{ env_var('API_KEY') }}' as k"}).ok("build", env=env)
    project.write(
        {"models/b.sql": "-- {{ ref('a') }}\nselect '{{ run_query('select k from ' ~ ref('a'))[0][0] }}' as k"}
    )
    results = [project.run(*call, env=env) for call in (["build"], ["record"], ["show", "--inline", "from a.a"])]
    assert [result.exit_code for result in results] == [1, 2, 0]
    assert "zq81" not in "".join(result.output for result in results)
    assert [file.name for file in project.root.rglob("*") if file.is_file() and b"zq81" in file.read_bytes()] == [
        "wh.duckdb"
    ]


def test_a_secrets_default_is_never_applied_in_place_of_its_value(project, duck):
    project.write({"models/m.sql": "select '{{ env_var('HASH_SECRET', 'dev-salt') }}' as salt"}).ok("compile")
    with pytest.raises(ApplyError, match="HASH_SECRET is set"):
        apply_bundle(project.bundle, duck.url, environ={"HASH_SECRET": "zq81"})
    apply_bundle(project.bundle, duck.url, environ={})
    assert duck.execute("select salt from a.m") == [("dev-salt",)]
    project.ok("compile", env={"HASH_SECRET": "anything"})
    apply_bundle(project.bundle, duck.url, environ={"HASH_SECRET": "zq81"})
    assert duck.execute("select salt from a.m") == [("zq81",)]
