{% import "scripts/parts/relations.sql" as relations %}
{% set table = plan.relation.sql %}
{% set scd_id = plan.meta.dbt_scd_id %}
{% set updated_at = plan.meta.dbt_updated_at %}
{% set valid_from = plan.meta.dbt_valid_from %}
{% set valid_to = plan.meta.dbt_valid_to %}
{% set is_deleted = plan.meta.dbt_is_deleted if plan.hard_deletes == "new_record" else "" %}
{% set meta = [scd_id, updated_at, valid_from, valid_to, is_deleted] | select | list %}
{% set keys = plan.unique_key | map("operand") | list %}
{% set time = plan.updated_at | operand if plan.updated_at else "now()::timestamp" %}
{% set open_end = plan.valid_to_current | operand if plan.valid_to_current else "null" %}
{% set is_current = "(%s is null or %s = %s)" % (valid_to, valid_to, open_end) if plan.valid_to_current else valid_to ~ " is null" %}

{% macro key_names() %}
{% for key in keys %}sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}
{% endmacro %}

{% macro compared() %}
{% for key in keys %}{{ key }} as sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}
{% if plan.check_columns and plan.strategy == "check" %}
, row({{ plan.check_columns | map("operand") | join(", ") }}) as sqlkiln_checked
{%- elif plan.strategy == "check" %}
, row(*columns(* exclude ({{ meta | join(", ") }}))) as sqlkiln_checked
{%- endif %}
{% endmacro %}

{{ relations.save_settings(plan) -}}
{{ relations.opening(plan.pre_hooks + (plan.sql_header,)) -}}
select error({{ (table ~ " is a view, and a snapshot needs a table: drop the view, or give the snapshot another name") | literal }})
where {{ relations.existed("view", plan.relation, "sqlkiln_exists") }};

create temp table sqlkiln_batch as
select
  *,
  md5(concat({% for key in keys %}{{ key }}::varchar, '|', {% endfor %}{{ time }}::varchar)) as {{ scd_id }},
  {{ time }} as {{ updated_at }},
  {{ time }} as {{ valid_from }},
  {{ "coalesce(%s, %s)" % (time, open_end) if plan.valid_to_current else time }} as {{ valid_to }}{{ ",\n  'False' as " ~ is_deleted if is_deleted }}
from (
{{ plan.select }}
);

select error(concat(
  {{ ("the query of snapshot " ~ table ~ " gives a ") | literal }}, if({{ keys | join(" is null or ") }} is null, 'NULL', 'duplicate'),
  ' unique_key: ', row({{ keys | join(", ") }})::varchar
))
from sqlkiln_batch
group by {{ keys | join(", ") }}
having count(*) > 1 or {{ keys | join(" is null or ") }} is null;

create table if not exists {{ table }} as from sqlkiln_batch limit 0;
set variable sqlkiln_compared = sqlkiln_compare({{ table | literal }});
from sqlkiln_check_snapshot({{ table | literal }}, getvariable('sqlkiln_compared'), [{{ meta | map("stored_column") | map("literal") | join(", ") }}]);
set variable sqlkiln_columns = sqlkiln_choose_types({{ table | literal }}, getvariable('sqlkiln_compared'), 'append_new_columns', may_widen := true);
{{ relations.reshape(plan.relation) -}}
{{ relations.indexes(plan) }}
create temp table sqlkiln_changes as
with incoming as (
  select *, {{ compared() }}
  from sqlkiln_shared('sqlkiln_batch')
),
latest as (
  select *, {{ compared() }},
    {{ is_current }} as sqlkiln_is_current,
    if(sqlkiln_is_current, {{ valid_from }}, sqlkiln_real_end({{ table | literal }}, {{ valid_from }}, {{ valid_to }})) as sqlkiln_earliest
  from sqlkiln_shared({{ table | literal }})
  qualify row_number() over (partition by {{ key_names() }} order by sqlkiln_is_current desc, {{ valid_to }} desc, {{ valid_from }} desc) = 1
)
-- A new version never has an older one's id, nor starts before the last one.
select incoming.* replace (
  if(
    incoming.{{ scd_id }} in (select {{ scd_id }} from {{ table }}),
    md5(concat(incoming.{{ scd_id }}, '|', now()::timestamp)),
    incoming.{{ scd_id }}
  ) as {{ scd_id }},
  if(
    sqlkiln_is_current is null or incoming.{{ valid_from }} >= coalesce(sqlkiln_earliest, incoming.{{ valid_from }}),
    incoming.{{ valid_from }},
    greatest(try(sqlkiln_now(incoming.{{ valid_from }})), sqlkiln_earliest)
  ) as {{ valid_from }}
){{ ", false as sqlkiln_is_gone" if plan.hard_deletes == "invalidate" }}
from incoming
left join latest using ({{ key_names() }})
where sqlkiln_is_current is not true
{% if is_deleted %}
  or latest.{{ is_deleted }} = 'True'
{% endif %}
{% if plan.strategy == "timestamp" %}
  or coalesce(latest.{{ updated_at }} < incoming.{{ updated_at }}, incoming.{{ updated_at }} is not null)
{%- elif plan.check_columns %}
  or latest.sqlkiln_checked is distinct from incoming.sqlkiln_checked
  or list_has_any(sqlkiln_added_columns(), [{{ plan.check_columns | map("stored_column") | map("lower") | map("literal") | join(", ") }}])
{%- else %}
  or latest.sqlkiln_checked is distinct from incoming.sqlkiln_checked
  or len(sqlkiln_added_columns()) > 0
{%- endif %}
{% if plan.hard_deletes != "ignore" %}

union all by name
select latest.* exclude (sqlkiln_is_current, sqlkiln_earliest) replace (
{% if is_deleted %}
  md5(concat({{ scd_id }}, '|', now()::timestamp)) as {{ scd_id }},
  sqlkiln_now({{ updated_at }}) as {{ updated_at }},
  'True' as {{ is_deleted }},
{% endif %}
  greatest(sqlkiln_now({{ valid_from }}), {{ valid_from }}) as {{ valid_from }}
){{ ", true as sqlkiln_is_gone" if plan.hard_deletes == "invalidate" }}
from latest
anti join incoming using ({{ key_names() }})
where sqlkiln_is_current{{ " and " ~ is_deleted ~ " is distinct from 'True'" if is_deleted }}
{%- endif %};

update {{ table }}
set {{ valid_to }} = sqlkiln_ended_at
from (select {{ key_names() }}, {{ valid_from }} as sqlkiln_ended_at from sqlkiln_changes)
where {{ is_current }}
{%- for key in keys %} and {{ key }} is not distinct from sqlkiln_key_{{ loop.index }}{% endfor %};

insert into {{ table }} by name
select * replace ({{ open_end }} as {{ valid_to }})
from sqlkiln_shared('sqlkiln_changes{{ " where not sqlkiln_is_gone" if plan.hard_deletes == "invalidate" }}');

drop table sqlkiln_changes;
drop table sqlkiln_batch;
-- While this type stands beside the table, no model or seed may take its name.
create or replace type {{ relations.sibling(plan.relation, plan.relation.name ~ "__is_snapshot") }} as enum ({{ scd_id | stored_column | literal }});
{{ relations.comments(plan, "table") -}}
{{ relations.statements(plan.post_hooks) -}}
{{ relations.closing(plan) -}}
