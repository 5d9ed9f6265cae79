"""Replacing a relation keeps what others attached to it, or fails whole."""

import subprocess

import psycopg
import pytest

from warehouses.postgres.harness import incremental, index, materialized_view, script, table, view

HAND_MADE = """
    grant all on schema a to pg_monitor;
    alter table a.m owner to pg_monitor, add primary key (id), add constraint positive check (amount > 0),
      alter amount set default 1, alter amount set not null, alter amount set statistics 500, set (fillfactor = 70),
      enable row level security, force row level security, replica identity full;
    create index "by USING amount" on a.m (abs(amount)) where id > 0;
    alter table a.m cluster on m_pkey;
    create statistics a.pairs on id, amount from a.m;
    create policy mine on a.m as restrictive for select to pg_signal_backend using (id = 1);
    create trigger quiet before update on a.m for each row execute function suppress_redundant_updates_trigger();
    alter table a.m disable trigger quiet;
    create rule frozen as on delete to a.m do instead nothing;
    grant select on a.m to pg_signal_backend with grant option; grant update (amount) on a.m to public;
    comment on table a.m is 'it''s ours'; comment on column a.m.id is 'the key'; comment on index a.m_pkey is 'i';
    comment on constraint positive on a.m is 'c'; comment on policy mine on a.m is 'p';
    comment on trigger quiet on a.m is 't'; comment on statistics a.pairs is 's'; comment on rule frozen on a.m is 'r';
    create schema bi;
    create table bi.child (id int references a.m on delete cascade); insert into bi.child values (1);
    create view bi.v with (security_barrier) as select id, amount from a.m group by id;
    grant select on bi.v to public;
"""
PIN = "create function bi.every_row() returns setof a.m language sql as 'select * from a.m'"


def oid(db, name="a.m"):
    return db.value(f"select '{name}'::regclass::oid")


@pytest.mark.parametrize("hooks", [(), ("analyze a.m;",)])
@pytest.mark.parametrize("pinned", [False, True])
def test_a_dump_of_the_schema_is_the_same_after_a_rebuild(db, dump, pinned, hooks):
    db.apply(table("select 1 as id, 5 as amount"))
    db.sql(HAND_MADE.replace(" group by id", "") + PIN if pinned else HAND_MADE)
    before, first = dump(), oid(db)
    for amount in (6, 7):
        db.apply(table(f"select 1 as id, {amount} as amount", post_hooks=hooks))
        assert dump() == before
        assert db.sql("select * from bi.v join bi.child using (id)") == [(1, amount)]
    assert oid(db) == first or not pinned


@pytest.mark.parametrize(
    ("attached", "name"),
    [
        ("create view bi.v as select amount from a.m", "view bi.v"),
        ("create materialized view bi.mv as select amount from a.m", "materialized view bi.mv"),
        ("create view a.by_hand as select amount from a.m", "view a.by_hand"),
        ("create view a.given as select amount from a.m; alter view a.given owner to pg_monitor", "view a.given"),
        ("create view bi.moved as select amount from a.m; alter view bi.moved set schema a", "view a.moved"),
        ("create index by_amount on a.m (amount)", "index by_amount"),
        ("create policy small on a.m using (amount < 9)", "policy small"),
        ("create function bi.f() returns int return (select amount from a.m)", r"function bi.f\(\)"),
        (
            "alter table a.m add unique (id); "
            "create table bi.c (id int references a.m (id)); insert into bi.c select 1",
            "bi.c",
        ),
    ],
)
def test_what_stands_in_the_way_is_named(db, dump, attached, name):
    db.apply(table("select 1 as id, 5 as amount"))
    db.sql(f"create schema bi; {attached}")
    before = dump()
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match=name):
        db.apply(table("select 2 as id"))
    assert dump() == before
    assert db.sql("select * from a.m") == [(1, 5)]


def test_a_new_type_passes_through_views_and_materialized_views(db):
    db.apply(table("select 1 as id, 5 as amount"))
    db.sql("""
        create schema bi;
        create view bi.x as select id from a.m; create view bi.y as select id, amount from a.m;
        create view bi.joined as select id, amount from bi.x join bi.y using (id);
        create materialized view bi.mv as select * from bi.joined; create unique index mv_id on bi.mv (id);
        create view bi.top as select * from bi.mv; grant select on bi.mv, bi.joined to pg_monitor;
    """)
    db.apply(table("select 6 as amount, 'k' as id"))
    assert db.sql("select * from bi.top") == [("k", 6)]
    assert db.value(
        "select to_regclass('bi.mv_id') is not null and has_table_privilege('pg_monitor', 'bi.mv', 'select')"
    )


def test_a_view_of_another_role_survives_without_rights_on_it(db, deployer):
    deployer.apply(table("select 1 as id, 'x' as gone"))
    db.sql("create schema bi; create view bi.v as select id from a.m")
    hooks = ("alter table a.m add primary key (id);", "alter table a.m add column extra int;")
    for number in (2, 3):
        deployer.apply(table(f"select {number} as id, 'n' as note", post_hooks=hooks))
    assert db.sql("select * from bi.v") == [(3,)]
    assert db.columns() == ["id integer", "note text", "extra integer"]
    with pytest.raises(psycopg.errors.DependentObjectsStillExist, match=r"bi\.v"):
        deployer.apply(table("select 'n' as note, 4 as id"))


@pytest.mark.parametrize(
    "built",
    [
        script(view("select id, length(note) as size from a.m")),
        script(materialized_view("select id, length(note) as size from a.m", name="v")),
        # As dbt builds a view.
        "create view a.v__dbt_tmp as select id, length(note) as size from a.m; alter table a.v__dbt_tmp rename to v",
    ],
    ids=["view", "materialized view", "dbt"],
)
def test_a_models_view_is_detached_until_its_own_step(db, built):
    db.apply(table("select 1 as id, 'n' as note"))
    db.sql(built)
    db.sql("create schema bi; create view bi.report as select id from a.v; grant select on a.v to pg_monitor")
    db.apply(table("select 2 as id"))
    with pytest.raises(psycopg.Error, match=r"a\.v is detached because a\.m changed"):
        db.sql("select count(*) from bi.report")
    db.apply(view("select id, 0 as size from a.m"))
    assert db.sql("select id, has_table_privilege('pg_monitor', 'a.v', 'select') from bi.report") == [(2, True)]


def test_a_models_view_may_shield_others_from_a_new_type(db):
    db.apply(table("select 5 as amount"), view("select amount from a.m"))
    db.sql("create schema bi; create view bi.total as select sum(amount) from a.v")
    db.apply(table("select '6' as amount"), view("select amount::int from a.m"))
    assert db.value("select * from bi.total") == 6


def test_any_kind_becomes_any_other(db):
    kinds = {"v": view, "r": table, "m": materialized_view}
    db.apply(incremental("select 0 as n"))
    db.sql(
        "create schema bi; create view bi.v as table a.m; grant select on a.m to pg_monitor; create index on a.m (n)"
    )
    for number, kind in enumerate("vvrrmmvmrv"):
        db.apply(kinds[kind](f"select {number} as n", name="m"))
        assert db.sql("select n, relkind::text from bi.v, pg_class where oid = 'a.m'::regclass") == [(number, kind)]
    assert db.value("select has_table_privilege('pg_monitor', 'a.m', 'select')")


def test_row_security_is_not_lost_to_a_view(db):
    db.apply(table("select 1 as id"))
    db.sql("alter table a.m enable row level security")
    with pytest.raises(psycopg.Error, match="row security"):
        db.apply(view("select 1 as id", name="m"))


def test_default_privileges_do_not_undo_a_revoke(db):
    db.sql("alter default privileges in schema a grant select on tables to pg_monitor")
    db.apply(table("select 1"), table("select 1", name="open"))
    db.sql("revoke select on a.m from pg_monitor")
    db.apply(table("select 1"), table("select 1", name="open"))
    can_read = "select has_table_privilege('pg_monitor', name, 'select') from unnest('{a.m, a.open}'::text[]) as name"
    assert db.column(can_read) == [False, True]


@pytest.mark.parametrize("pinned", [False, True])
def test_what_a_hook_or_config_made_goes_with_it(db, pinned):
    hooks = ("alter table a.m add primary key (id); create index on a.m (day); grant select on a.m to pg_monitor;",)
    first = table("select 1 as id, 1 as day", post_hooks=hooks, options={"indexes": [index("id", "day")]}, comment="c")
    db.apply(first)
    db.sql(f"create index by_hand on a.m (day, id); create schema bi; {PIN if pinned else ''}")
    db.apply(first, first)
    assert db.indexes() == ["by_hand", "m_day_idx", "m_id_day_idx", "m_pkey"]
    db.apply(table("select 1 as id, 1 as day union all values (1, 2), (null, 3)"))
    assert db.indexes() == ["by_hand"]
    state = "select has_table_privilege('pg_monitor', 'a.m', 'select'), obj_description('a.m'::regclass)"
    assert db.sql(state) == [(False, None)]


def test_what_dbt_made_is_not_doubled(db):
    db.sql(f'create table a.m (id int primary key, day int); create index "{"0f" * 16}" on a.m (day)')
    hooks = ("alter table a.m add primary key (id, day);",)
    db.apply(table("select 1 as id, 1 as day", post_hooks=hooks, options={"indexes": [index("day", unique=True)]}))
    assert db.indexes() == ["m_day_idx", "m_pkey"]


def test_a_view_may_read_a_column_that_a_hook_adds(db):
    plan = table("select 1 as id", post_hooks=("alter table a.m add column n serial;",), column_comments={"N": "count"})
    db.apply(plan)
    db.sql("create view a.by_hand as select n from a.m")
    db.apply(plan)
    assert db.sql("select n, col_description('a.m'::regclass, 2) from a.by_hand") == [(1, "count")]


def test_a_hook_may_drop_the_table(db):
    db.apply(table("select 1 as id"))
    db.apply(table("select 1 as id", post_hooks=("drop table a.m;",), comment="c", grants={"select": ("public",)}))
    assert db.value("select to_regclass('a.m')") is None


def test_published_and_partitioned_tables_are_refilled(db):
    db.sql("create table a.m (id int) partition by hash (id)")
    db.sql("create table a.part partition of a.m for values with (modulus 1, remainder 0); insert into a.m values (0)")
    db.apply(table("select 0 as id", name="sent"))
    db.sql("create publication feed for table a.sent")
    db.apply(table("select 1 as id"), table("select 1 as id", name="sent"))
    assert db.column("table a.part") == db.column("table a.sent") == [1]
    assert db.column("select tablename from pg_publication_tables") == ["sent"]
    with pytest.raises(psycopg.Error, match="partitioned"):
        db.apply(view("select 1 as id", name="m"))
    db.sql("drop publication feed")


def test_long_names_stay_apart(db):
    names = ["é" * 31 + end for end in "12"]
    steps = [table(f"select {name[-1]} as n", name=name, options={"indexes": [index("n")]}) for name in names]
    db.apply(*steps, *steps)
    assert [db.value(f'table a."{name}"') for name in names] == [1, 2]
    assert len(db.indexes()) == 2


def test_a_refill_leaves_the_rows_of_a_table_that_inherits(db):
    db.apply(table("select 1 as id"))
    db.sql("create table a.heir () inherits (a.m); insert into a.heir values (9)")
    db.apply(table("select 2 as id"))
    assert db.column("table a.m order by 1") == [2, 9]


@pytest.mark.parametrize("build", [view, materialized_view])
@pytest.mark.parametrize("source", ["a.m", "a.v"])
def test_a_view_never_replaces_the_table_that_it_reads(db, build, source):
    db.apply(table("select 1 as id"), view("table a.m"))
    with pytest.raises(psycopg.Error, match=r"reads a\.m itself"):
        db.apply(build(f"table {source}", name="m"))


@pytest.mark.parametrize("kind", ["view", "materialized view"])
@pytest.mark.parametrize("query", ["select x from a.m as t (x, y)", "select m.count from a.m"])
def test_a_view_never_comes_to_mean_something_else(db, kind, query):
    db.apply(table("select 1 as id, 7 as count"))
    db.sql(f"create {kind} a.by_hand as {query}")
    with pytest.raises(psycopg.Error, match=r"would break the .*a\.by_hand"):
        db.apply(table("select 0 as new, 1 as id"))


def test_a_temporary_view_of_the_session_moves_too(db):
    db.apply(table("select 1 as id"))
    db.sql("create temp view mine as table a.m")
    db.apply(table("select 2 as id"))
    assert db.value("table mine") == 2
    db.sql("drop view mine")


@pytest.mark.slow
@pytest.mark.parametrize("own_role", [False, True])
def test_a_column_may_leave_a_view_that_real_dbt_built(postgres, project, dbt, own_role):
    role = f"dbt_{postgres.name}"
    postgres.execute(f"create role {role}; grant create on database {postgres.name} to {role}")
    project.use(postgres.profile | ({"role": role} if own_role else {}))
    as_table = "{{ config(materialized='table') }} "
    project.write({"models/t.sql": as_table + "select 1 as id, 2 as n", "models/v.sql": "table {{ ref('t') }}"})
    for _ in range(2):
        subprocess.run([dbt, "run", "--profiles-dir", "."], cwd=project.root, check=True, capture_output=True)
    project.write({"models/t.sql": as_table + "select 3 as id", "models/v.sql": "select * from {{ ref('t') }}"})
    project.ok("build")
    assert postgres.execute("table a.v") == [(3,)]
