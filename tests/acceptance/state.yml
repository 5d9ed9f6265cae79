# Scripts that meet a warehouse with history in it. The format is in support/cases.py.

- name: incremental_takes_one_branch
  steps:
    - sql: create schema raw; create table raw.e (id int, day int); insert into raw.e values (1, 1), (2, 2)
    - files:
        models/m.sql: |
          {{ config(materialized='incremental') }}
          select *, '{{ "later" if is_incremental() else "first" }}' as run from raw.e
          {% if is_incremental() %} where day >= (select coalesce(max(day), 0) from {{ this }}) {% endif %}
    - build: ok
    - query: select id, run from a.m order by 1
      rows: [[1, first], [2, first]]
    - build: ok
    - query: select id, run from a.m order by 1, 2
      rows: [[1, first], [2, first], [2, later]]
    - sql: delete from a.m
    - build: ok
    - query: select id, run from a.m order by 1
      rows: [[1, later], [2, later]]
    - build: ok
      args: [--full-refresh]
    - query: select id, run from a.m order by 1
      rows: [[1, first], [2, first]]

- name: null_key_is_one_row
  steps:
    - sql: create schema raw; create table raw.e (id int, v int); insert into raw.e values (1, 1), (null, 1)
    - files:
        models/d.sql: "{{ config(materialized='incremental', unique_key='id') }} select * from raw.e"
        models/g.sql: "{{ config(materialized='incremental', unique_key=['id'], incremental_strategy='merge') }} select * from raw.e"
    - build: ok
    - sql: update raw.e set v = 2
    - build: ok
    - query: select count(*), sum(v) from a.d union all select count(*), sum(v) from a.g
      rows: [[2, 4], [2, 4]]

- name: delete_insert_key_may_be_a_partition
  steps:
    - sql: create schema raw; create table raw.e (day int, v int); insert into raw.e values (1, 1), (2, 1), (2, 2)
    - files:
        models/m.sql: "{{ config(materialized='incremental', unique_key='day', incremental_strategy='delete+insert') }} select * from raw.e"
    - build: ok
    - sql: delete from raw.e; insert into raw.e values (2, 7), (2, 8), (2, 9)
    - build: ok
    - query: select day, v from a.m order by 1, 2
      rows: [[1, 1], [2, 7], [2, 8], [2, 9]]

- name: merge_refuses_duplicate_keys
  steps:
    - sql: create schema raw; create table raw.e (id int, v int); insert into raw.e values (1, 1)
    - files:
        models/m.sql: "{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }} select * from raw.e"
    - build: ok
    - sql: insert into raw.e values (2, 1), (2, 2)
    - build: fails
      says: [duplicate]
    - query: select * from a.m
      rows: [[1, 1]]

- name: new_and_reordered_columns
  steps:
    - sql: create schema raw; create table raw.e (id int, x text, y text); insert into raw.e values (1, 'x1', 'y1')
    - files:
        models/m.sql: "{{ config(materialized='incremental', unique_key='id', on_schema_change='append_new_columns') }} select * from raw.e"
    - build: ok
    - sql: drop table raw.e; create table raw.e (y text, z text, x text, id int); insert into raw.e values ('y2', 'z2', 'x2', 2)
    - build: ok
    - query: select id, x, y, z from a.m order by 1
      rows: [[1, x1, y1, null], [2, x2, y2, z2]]

- name: values_are_never_rounded
  steps:
    - files:
        models/m.sql: "{{ config(materialized='incremental') }} select 1 as id, 2 as v"
    - build: ok
    - files:
        models/m.sql: "{{ config(materialized='incremental') }} select 2 as id, 2.6 as v"
    - build: any
    - query: select v from a.m order by id
      one_of: [[[2]], [[2], [2.6]]]

- name: history_is_never_narrowed
  steps:
    - files:
        models/m.sql: "{{ config(materialized='incremental', on_schema_change='sync_all_columns') }} select 1 as id, 2.6 as v"
    - build: ok
    - files:
        models/m.sql: "{{ config(materialized='incremental', on_schema_change='sync_all_columns') }} select 2 as id, 4 as v"
    - build: ok
    - query: select v from a.m order by id
      rows: [[2.6], [4]]

- name: model_changes_its_kind
  steps:
    - sql: create schema raw; create table raw.e (id int); insert into raw.e values (1)
    - files: {models/m.sql: "select * from raw.e"}
    - build: ok
    - files: {models/m.sql: "{{ config(materialized='incremental') }} select * from raw.e"}
    - build: ok
    - query: select (select count(*) from raw.e), (select count(*) from a.m)
      rows: [[1, 1]]
    - files: {models/m.sql: "select * from raw.e"}
    - build: ok
    - files: {models/m.sql: "{{ config(materialized='table') }} select * from raw.e"}
    - build: ok
    - query: select table_type from information_schema.tables where table_schema = 'a'
      rows: [[BASE TABLE]]

- name: failed_build_keeps_the_old_table
  steps:
    - sql: create schema raw; create table raw.e (v text); insert into raw.e values ('1')
    - files: {models/m.sql: "{{ config(materialized='table') }} select cast(v as int) as v from raw.e"}
    - build: ok
    - sql: insert into raw.e values ('oops')
    - build: fails
    - query: select (select sum(v) from a.m), (select count(*) from information_schema.tables where table_schema = 'a')
      rows: [[1, 1]]

- name: other_peoples_objects_survive
  engines: [postgres]
  steps:
    - files: {models/m.sql: "{{ config(materialized='table') }} select 1 as id, 5 as amount"}
    - build: ok
    - sql: |
        create schema bi; create view bi.v as select id, amount from a.m; create view bi.vv as select amount from bi.v;
        grant select on a.m, bi.v to pg_monitor; create index by_id on a.m (id);
    - files: {models/m.sql: "{{ config(materialized='table') }} select 1 as id, 'n' as note, 6 as amount"}
    - build: ok
    - query: |
        select (select amount from bi.vv), has_table_privilege('pg_monitor', 'a.m', 'select'),
          has_table_privilege('pg_monitor', 'bi.v', 'select'), (select count(*) from pg_indexes where schemaname = 'a')
      rows: [[6, true, true, 1]]
    - files: {models/m.sql: "{{ config(materialized='table') }} select 1 as id"}
    - build: fails
      says: [bi.v]
    - query: select amount from bi.vv
      rows: [[6]]

- name: column_leaves_a_table_and_its_view_together
  steps:
    - files:
        models/t.sql: "{{ config(materialized='table') }} select 1 as id, 'n' as note"
        models/v.sql: select id, length(note) as size from {{ ref('t') }}
    - build: ok
    - sql: create schema bi; create view bi.report as select id from a.v
    - files:
        models/t.sql: "{{ config(materialized='table') }} select 2 as id"
        models/v.sql: select id, 0 as size from {{ ref('t') }}
    - build: ok
    - query: select id from bi.report
      rows: [[2]]

- name: names_at_the_length_limit
  engines: [postgres]
  steps:
    - files:
        models/monthly_revenue_by_customer_segment_and_region_with_refunds_v01.sql: "{{ config(materialized='table') }} select 1 as n"
        models/monthly_revenue_by_customer_segment_and_region_with_refunds_v02.sql: "{{ config(materialized='table') }} select 2 as n"
    - build: ok
    - build: ok
    - query: select * from a.monthly_revenue_by_customer_segment_and_region_with_refunds_v01, a.monthly_revenue_by_customer_segment_and_region_with_refunds_v02
      rows: [[1, 2]]

- name: snapshot_by_timestamp
  steps:
    - sql: create schema raw; create table raw.c (id int, tier text, changed timestamp); insert into raw.c values (1, 'free', '2024-01-01'), (2, 'free', '2024-01-01')
    - files:
        snapshots/h.sql: |
          {% snapshot h %}
          {{ config(target_schema='a', unique_key='id', strategy='timestamp', updated_at='changed') }}
          select * from raw.c
          {% endsnapshot %}
    - build: ok
    - sql: update raw.c set tier = 'paid', changed = '2024-02-01' where id = 1
    - build: ok
    - build: ok
    - query: select id, tier, dbt_valid_from, dbt_valid_to, dbt_scd_id = md5(id || '|' || changed) from a.h order by 1, 3
      rows:
        - [1, free, "2024-01-01 00:00:00", "2024-02-01 00:00:00", true]
        - [1, paid, "2024-02-01 00:00:00", null, true]
        - [2, free, "2024-01-01 00:00:00", null, true]

- name: snapshot_by_check_in_yaml
  steps:
    - sql: create schema raw; create table raw.c (id int, tier text); insert into raw.c values (1, null), (2, 'free')
    - files:
        models/sources.yml: "sources: [{name: raw, tables: [{name: c}]}]"
        snapshots/h.yml: |
          snapshots:
            - name: h
              relation: source('raw', 'c')
              config: {unique_key: id, strategy: check, check_cols: all, hard_deletes: invalidate}
    - build: ok
    - sql: update raw.c set tier = 'paid' where id = 1; delete from raw.c where id = 2
    - build: ok
    - build: ok
    - query: select id, tier, dbt_valid_to is null from a.h order by 1, 3
      rows: [[1, null, false], [1, paid, true], [2, free, false]]

- name: snapshot_refuses_duplicate_keys
  steps:
    - sql: create schema raw; create table raw.c (id int, tier text); insert into raw.c values (1, 'free')
    - files:
        snapshots/h.sql: "{% snapshot h %}{{ config(unique_key='id', strategy='check', check_cols=['tier']) }} select * from raw.c {% endsnapshot %}"
    - build: ok
    - sql: insert into raw.c values (2, 'free'), (2, 'paid')
    - build: fails
      says: [duplicate]
    - query: select count(*) from a.h
      rows: [[1]]

- name: snapshot_row_returns_without_overlap
  steps:
    - sql: create schema raw; create table raw.c (id int, changed timestamp); insert into raw.c values (1, '2024-01-01')
    - files:
        snapshots/h.sql: "{% snapshot h %}{{ config(unique_key='id', strategy='timestamp', updated_at='changed', hard_deletes='invalidate') }} select * from raw.c {% endsnapshot %}"
    - build: ok
    - sql: delete from raw.c
    - build: ok
    - sql: insert into raw.c values (1, '2024-01-01')
    - build: ok
    - query: select count(*), count(distinct dbt_scd_id), max(dbt_valid_from) >= max(dbt_valid_to) from a.h
      rows: [[2, 2, true]]

- name: hooks_that_expect_a_fresh_table
  steps:
    - files:
        models/m.sql: |
          {{ config(materialized='table', post_hook=["alter table {{ this }} add primary key (id)", "alter table {{ this }} add column extra int"]) }}
          select 1 as id
    - build: ok
    - build: ok
    - query: select id, extra from a.m
      rows: [[1, null]]
