{# Creating and replacing relations. A macro gives whole lines, each with its line end, or nothing. #}

{% macro fail(message) %}select error({{ message | literal }});{% endmacro %}

{% macro is_table() %}sqlkiln_found in ('BASE TABLE', 'CLONE'){% endmacro %}

{% macro find(relation) %}
declare sqlkiln_found string default (select table_type from {{ relation | catalog("TABLES") }} where table_name = {{ relation.name | literal }});
{% endmacro %}

{% macro drop_views(relation, but=none) %}
{% for kind in ("view", "materialized view") if kind != but %}
{{ "if" if loop.first else " elseif" }} sqlkiln_found = '{{ kind | upper }}' then drop {{ kind }} {{ relation.sql }};
{%- endfor %} end if;
{% endmacro %}

{# Replacing a table would lift its protection. A role that may not list policies gets an error, and so no check. #}
{% macro refuse_protected(plan) %}
{% set name = plan.relation.name | literal %}
{% set checks %}
{% if not plan.post_hooks | join("\n") | mentions("row\\s+access\\s+policy") %}
 begin if exists (select 1 from {{ plan.relation | catalog("ROW_ACCESS_POLICIES") }} where table_name = {{ name }}) then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end;
{%- endif %}
 begin if exists (select 1 from {{ plan.relation | catalog("COLUMNS") }} where table_name = {{ name }} and array_length(policy_tags) > 0) then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end;
{%- endset %}
if {{ is_table() }} then{{ checks }} if sqlkiln_found = 'PROTECTED' then {{ fail(plan.relation.sql ~ " has row access policies or policy tags, which replacing it would remove. Nothing was changed.") }} end if; end if;
{% endmacro %}

{% macro layout_differs(plan) -%}
{% set columns = plan.relation | catalog("COLUMNS") ~ " where table_name = " ~ plan.relation.name | literal
  ~ " and (is_partitioning_column = 'YES' or clustering_ordinal_position is not null)" %}
{% if plan | layout %}
(select string_agg(concat(lower(column_name), if(is_partitioning_column = 'YES', ':p', ':'), coalesce(cast(clustering_ordinal_position as string), '')), ' ' order by lower(column_name)) from {{ columns }}) is distinct from {{ plan | layout | literal }}
{%- else %}
exists (select 1 from {{ columns }})
{%- endif %}
{%- endmacro %}

{# OR REPLACE cannot change a relation's kind or layout. A table in the way is kept until its successor exists. #}
{% macro replacing(plan, kind="table") %}
{% set old = plan.relation | beside("old") %}
{{ refuse_protected(plan) -}}
{% set set_aside = "alter table " ~ plan.relation.sql ~ " rename to " ~ old.name | quote ~ ";" %}
{{ drop_views(plan.relation, but=kind) -}}
if {{ is_table() }} then {{ "if " ~ layout_differs(plan) ~ " then " ~ set_aside ~ " end if;" if kind == "table" else set_aside }} end if;
{{ caller() -}}
{% if kind == "table" %}
drop table if exists {{ old.sql }};
{% else %}
if sqlkiln_found is null or {{ is_table() }} then drop table if exists {{ old.sql }}; end if;
{% endif %}
{% endmacro %}

{# Starting afresh would hide the history that a failed rebuild has set aside. #}
{% macro refuse_set_aside(relation) %}
{% set old = relation | beside("old") %}
if exists (select 1 from {{ old | catalog("TABLES") }} where table_name = {{ old.name | literal }}) then
  {{ fail("A rebuild that failed left the rows of " ~ relation.sql ~ " in " ~ old.name ~ ". Rename that table back, or run a full refresh.") }}
end if;
{% endmacro %}

{# What follows a new relation's name and columns, up to AS. #}
{% macro clauses(plan) %}
{% set settings = dict(plan.options.get("settings", {}), **({"description": plan.comment | literal} if plan.comment else {})) %}
{% if plan.options.get("partition_by") %}

partition by {{ plan.options.partition_by.clause }}
{%- endif %}
{% if plan.options.get("cluster_by") %}

cluster by {{ plan.options.cluster_by | map("quote") | join(", ") }}
{%- endif %}
{% if settings %}

options ({% for name, value in settings.items() %}{{ name }} = {{ value }}{{ ", " if not loop.last }}{% endfor %})
{%- endif %}
{% endmacro %}

{# The catalog does not list temporary tables, so an empty table shows it the columns. This reads no bytes. #}
{% macro shape(relation, source) %}
create or replace table {{ (relation | beside("shape")).sql }} options (expiration_timestamp = timestamp_add(current_timestamp(), interval 1 hour)) as
select * from {{ source }} where false limit 0;
{% endmacro %}
