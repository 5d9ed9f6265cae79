{% import "scripts/parts/contracts.sql" as contracts %}
{% import "scripts/parts/relations.sql" as relations %}
{% import "scripts/parts/strategies.sql" as strategies %}
{% set table = plan.relation.sql %}
{% set is_incremental = "getvariable('sqlkiln_is_incremental')" %}
{% set pre_hooks = plan.pre_hooks | hook_branches(plan.incremental_pre_hooks, share_closing=false) %}
{% set post_hooks = plan.post_hooks | hook_branches(plan.incremental_post_hooks) %}
{% set has_two_queries = plan.select != plan.incremental_select or plan.incremental_guards or pre_hooks.later_runs %}
{% set asks_if_new = has_two_queries or plan.strategy == "merge" or post_hooks.first_run or post_hooks.later_runs %}
{% set may_reshape = plan.on_schema_change in ("append_new_columns", "sync_all_columns") and not plan.contract %}

{% macro hooks(statements) %}
{% for statement in statements %}
{% if statement.form == "refused" %}
select error({{ ("DuckDB cannot run this hook of " ~ table ~ " on some runs only, so it must not depend on is_incremental(): " ~ statement.sql) | literal }});
{% elif statement.form == "by_path" %}
set search_path = sqlkiln_path_if({{ statement.condition }});
{{ statement.sql | terminated }}
set search_path = getvariable('sqlkiln_search_path');
{% else %}
{{ statement.sql | terminated }}
{% endif %}
{% endfor %}
{% endmacro %}

{% macro batch(select, condition) %}
{% if condition %}
create temp table sqlkiln_batch as from (
{{ select }}
) where {{ condition }};
{% else %}
create temp table sqlkiln_batch as
{{ select | terminated }}
{% endif %}
{{ contracts.check(plan) if plan.contract -}}
{% endmacro %}

{{ relations.save_settings(plan) -}}
{{ relations.opening(pre_hooks.opening | map(attribute="sql") | list) -}}
{% if pre_hooks.first_run %}
set variable sqlkiln_is_incremental = (from sqlkiln_look_up('table', {{ (plan.relation.schema ~ "." ~ plan.relation.name) | literal }}, {{ plan.relation.database | literal }}));
{{ hooks(pre_hooks.first_run) -}}
{% endif %}
{{ relations.opening([plan.sql_header]) -}}
{{ relations.drop_any("view", plan.relation) }}
{% if not has_two_queries %}
{{ batch(plan.select, "") }}
{% endif %}
{# A new table is born with one more column, which tells it from an old one without a scan of the catalog. #}
{% if plan.contract %}
create table if not exists {{ table }} {{ contracts.definition(plan.contract, "sqlkiln_is_new boolean" if asks_if_new) }};
{% elif has_two_queries %}
-- The first run. If the table exists, this query does not run.
create table if not exists {{ table }} as select *, true as sqlkiln_is_new from (
{{ plan.select }}
);
{% else %}
create table if not exists {{ table }} as {{ "select *, true as sqlkiln_is_new " if asks_if_new }}from sqlkiln_batch limit 0;
{% endif %}
{% if asks_if_new %}
set variable sqlkiln_is_incremental = not sqlkiln_has_column({{ table | literal }}, 'sqlkiln_is_new');
alter table {{ table }} drop column if exists sqlkiln_is_new;
{% endif %}
{% if has_two_queries %}
{% if plan.contract %}

-- The first run.
{{ batch(plan.select, "not " ~ is_incremental) -}}
insert into {{ table }} by name from sqlkiln_batch;
drop table sqlkiln_batch;
{% endif %}

-- Every later run.
{% for check in plan.incremental_guards %}
{{ relations.guard(check, is_incremental) -}}
{% endfor %}
{{ hooks(pre_hooks.later_runs) -}}
{{ batch(plan.incremental_select, is_incremental) -}}
{% endif %}

{% if plan.contract and plan.on_schema_change == "append_new_columns" %}
{% for column in plan.contract.columns %}
alter table {{ table }} add column if not exists {{ column.name | quote }} {{ column.type }};
{% endfor %}
{% endif %}
set variable sqlkiln_compared = sqlkiln_compare({{ table | literal }});
set variable sqlkiln_columns = sqlkiln_choose_types({{ table | literal }}, getvariable('sqlkiln_compared'), '{{ plan.on_schema_change }}'
{{- ", has_batch := " ~ is_incremental if has_two_queries }}
{{- ", may_widen := true" if may_reshape }}
{{- ", may_lack := true" if plan.strategy == "merge" and plan.on_schema_change == "ignore" }});
{{ relations.reshape(plan.relation) if may_reshape -}}
{{ relations.indexes(plan) }}
{% if plan.strategy == "merge" %}
{{ strategies.merge(plan) -}}
{% elif plan.strategy == "delete+insert" %}
{{ strategies.delete_and_insert(plan) -}}
{% else %}
{{ strategies.append(plan) -}}
{% endif %}
drop table sqlkiln_batch;
{{ contracts.foreign_keys(plan) -}}
{{ relations.comments(plan, "table") -}}
{{ hooks(post_hooks.opening + post_hooks.first_run + post_hooks.later_runs + post_hooks.closing) -}}
{{ relations.closing(plan) -}}
