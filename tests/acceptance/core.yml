# The dbt project format, end to end. The format is in support/cases.py.

- name: layers_in_custom_schemas
  steps:
    - sql: |
        create schema raw;
        create table raw.depots (town text, spend text);
        insert into raw.depots values (' leeds*', '10'), ('LEEDS', '5'), ('york', '7'), (null, '1');
    - files:
        models/depots_bronze.sql: "{{ config(schema='bronze')}}\nselect * from raw.\"depots\""
        models/depots_silver.sql: |
          {{ config(schema='silver')}}
          -- tidy the town's name
          select trim(upper(replace(town, '*', ''))) as town, cast(spend as decimal) as spend
          from {{ ref('depots_bronze') }} where town is not null
        models/spend_gold.sql: |
          {{ config(schema='gold', materialized='table')}}
          select town, sum(spend) as total from {{ ref('depots_silver') }} group by town
        models/schema.yml: |
          models:
            - name: spend_gold
              columns:
                - {name: town, data_tests: [unique, not_null]}
    - build: ok
    - build: ok
    - query: select town, total from a_gold.spend_gold order by 1
      rows: [[LEEDS, 15], [YORK, 7]]
    - query: select table_schema, table_type from information_schema.tables where table_schema in ('a_bronze', 'a_gold', 'a_silver') order by 1
      rows: [[a_bronze, VIEW], [a_gold, BASE TABLE], [a_silver, VIEW]]

- name: sources_macros_docs_and_own_tests
  steps:
    - sql: |
        create schema landing;
        create table landing.station_readings (id int, site text, temp_f int);
        insert into landing.station_readings values (1, 'north', 212), (2, 'south', 32);
    - files:
        models/sources.yaml: |
          sources:
            - name: weather
              schema: landing
              tables:
                - name: readings
                  identifier: station_readings
                  columns:
                    - name: site
                      description: "{{ doc('site') }}"
                      tests: [not_null, not_blank]
        models/overview.md: "{%docs site %}\nWhere it was read.\n{% enddocs %}"
        macros/units.sql: "{% macro celsius(column, places=1) %}round(({{ column }} - 32) * 5 / 9, {{ places }}){% endmacro %}"
        tests/generic/not_blank.sql: "{% test not_blank(model, column_name) %}select * from {{ model }} where trim({{ column_name }}) = ''{% endtest %}"
        tests/above_absolute_zero.sql: select id from {{ ref('temps') }} where c < -273
        models/converted.sql: "{{ config(materialized='ephemeral') }} select id, {{ celsius('temp_f') }} as c from {{ source('weather', 'readings') }}"
        models/temps.sql: with x as (select * from {{ ref('converted') }}) select * from x
        analyses/hottest.sql: select max(c) from {{ ref('temps') }}
    - build: ok
    - query: select id, c from a.temps order by 1
      rows: [[1, 100], [2, 0]]
    - query: select table_name from information_schema.tables where table_schema = 'a'
      rows: [[temps]]
    - sql: insert into landing.station_readings values (3, '  ', 50)
    - build: fails
      says: [not_blank]

- name: project_in_the_2020_layout
  steps:
    - files:
        dbt_project.yml: |
          name: shop
          version: '1.0.0'
          config-version: 2
          profile: shop
          source-paths: [sql]
          data-paths: [data]
          models:
            shop:
              daily:
                materialized: table
        data/codes.csv: "code,label\n1,one\n"
        sql/daily/labels.sql: select label from {{ ref('codes') }}
    - build: ok
    - query: select table_type from information_schema.tables where table_name = 'labels'
      rows: [[BASE TABLE]]

- name: failing_test_stops_what_depends_on_it
  steps:
    - files:
        models/up.sql: select 1 as id union all select 1
        models/down.sql: select * from {{ ref('up') }}
        models/s.yml: "models: [{name: up, columns: [{name: id, tests: [unique]}]}]"
    - build: fails
      says: [unique_up_id]
    - query: select count(*) from information_schema.tables where table_name = 'down'
      rows: [[0]]
    - files:
        models/s.yml: "models: [{name: up, columns: [{name: id, tests: [{unique: {config: {severity: warn}}}]}]}]"
    - build: ok
    - query: select count(*) from a.down
      rows: [[2]]

- name: hooks_vars_and_schema_override
  steps:
    - files:
        dbt_project.yml: |
          name: shop
          profile: shop
          vars: {region: eu, audit: no}
          on-run-start:
            - create schema if not exists ops
            - create table if not exists ops.log (what text)
          on-run-end: ["insert into ops.log values ('end')"]
          models: {shop: {+schema: mart, +post-hook: "insert into ops.log values ('{{ this.name }}')"}}
        macros/names.sql: "{% macro generate_schema_name(custom, node) %}{{ custom or target.schema }}{% endmacro %}"
        models/m.sql: "{{ config(alias='regions') }} select '{{ var('region') }}' as region, {{ 1 if var('audit') else 0 }} as audit"
    - build: ok
      args: [--vars, "{region: us}"]
    - query: select * from mart.regions
      rows: [[us, 0]]
    - query: select what from ops.log order by 1
      rows: [[end], [regions]]

- name: sql_as_people_end_it
  steps:
    - files:
        models/e.sql: "{{ config(materialized='ephemeral') }} select 3 as n; -- done"
        models/m.sql: "with /* count up */ recursive r(i) as (select 1 union all select i + 1 from r, {{ ref('e') }} where i < n)\r\nselect max(i) as top, 'a;b $$ 5%' as note from r;\r\n"
        models/t.sql: "{{ config(materialized='table') }} select * from {{ ref('m') }} -- the end"
    - build: ok
    - query: select * from a.t
      rows: [[3, "a;b $$ 5%"]]

- name: accepted_values_as_typed
  steps:
    - files:
        models/m.sql: select 'O''Neil' as who, 'NO' as country, 'Y' as y, '12:30' as slot
        models/s.yml: |
          models:
            - name: m
              columns:
                - {name: who, tests: [{accepted_values: {values: ["O'Neil"]}}]}
                - {name: country, tests: [{accepted_values: {values: [NO, SE]}}]}
                - {name: y, tests: [{accepted_values: {arguments: {values: [Y, N]}}}]}
                - {name: slot, tests: [{accepted_values: {values: [12:30]}}]}
    - build: ok

- name: tests_that_differ_only_by_where
  steps:
    - files:
        models/m.sql: select 1 as id, 'x' as kind union all select null, 'y'
        models/s.yml: |
          models:
            - name: m
              columns:
                - name: id
                  tests:
                    - not_null: {config: {where: "kind = 'x' -- only these"}}
                    - not_null: {config: {where: "kind = 'z'"}}
    - build: ok

- name: misspelled_config_is_caught
  steps:
    - files:
        models/m.sql: "{{ config(materialized='incremental', unique_keys='id') }} select 1 as id"
    - build: fails
      says: [unique_key, m.sql]

- name: missing_ref_and_cycle_are_named
  steps:
    - files:
        models/orders.sql: select 1 as id
        models/m.sql: "select *\nfrom {{ ref('ordres') }}"
    - build: fails
      says: ["m.sql:2", orders]
    - files:
        models/m.sql: select * from {{ ref('orders') }}
        models/orders.sql: select * from {{ ref('m') }}
    - build: fails
      says: [cycle, orders]
