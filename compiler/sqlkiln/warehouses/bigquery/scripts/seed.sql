{% import "scripts/parts/relations.sql" as relations %}
{% import "scripts/parts/steps.sql" as steps %}
{% set lists = plan.rows | row_lists %}
{% set loading = plan.relation | beside("rows") %}
{% set fields %}{% for _ in plan.columns %}c{{ loop.index }} string{{ ", " if not loop.last }}{% endfor %}{% endset %}
{% macro cells(rows) %}unnest(array<struct<{{ fields }}>>[
{{ rows }}
]){% endmacro %}
{% if lists | length > 1 %}
create or replace table {{ loading.sql }} ({{ fields }})
options (expiration_timestamp = timestamp_add(current_timestamp(), interval 1 day));
{% for rows in lists %}
insert into {{ loading.sql }} select * from {{ cells(rows) }};
-- sqlkiln: next job
{% endfor %}
if (select count(*) from {{ loading.sql }}) != {{ plan.rows | length }} then
  {{ relations.fail("Another run is loading " ~ plan.relation.sql ~ ". Nothing was changed.") }}
end if;
{% endif %}
{% call steps.step(plan) %}
begin {{ relations.find(plan.relation) -}}
{% call relations.replacing(plan) %}
create or replace table {{ plan.relation.sql }} (
{% for name, type in plan.columns %}
  {{ name | quote }} {{ type | standard }}{{ "," if not loop.last }}
{% endfor %}
){{ relations.clauses(plan) }} as
select
{% for name, type in plan.columns %}
{% set cell, bare = "c" ~ loop.index, type | unsized %}
{% set parser = {"json": "parse_json", "geography": "st_geogfromtext"}.get(bare) %}
{% set value = cell if bare == "string" else parser ~ "(" ~ cell ~ ")" if parser else "cast(" ~ cell ~ " as " ~ bare ~ ")" %}
  {{ value }} as {{ name | quote }}{{ "," if not loop.last }}
{% endfor %}
from {{ loading.sql if lists | length > 1 else cells(lists[0]) }};
{% endcall -%}
end;
{% endcall %}
{% if lists | length > 1 %}
drop table {{ loading.sql }};
{% endif %}
