{% import "scripts/parts.sql" as parts %}
{% set table, name = plan.relation.sql, plan.relation.sql | literal %}
{% set scd_id, updated_at = plan.meta.dbt_scd_id, plan.meta.dbt_updated_at %}
{% set valid_from, valid_to = plan.meta.dbt_valid_from, plan.meta.dbt_valid_to %}
{% set is_deleted = plan.meta.dbt_is_deleted if plan.hard_deletes == "new_record" else "" %}
{% set meta = [scd_id, updated_at, valid_from, valid_to, is_deleted] | select | list %}
{% set keys = plan.unique_key | expressions | map("operand") | list %}
{% set checked = plan.check_columns | expressions | map("operand") | list if plan.strategy == "check" else [] %}
{% set time = plan.updated_at | operand if plan.updated_at else "sysdate()" %}
{% set open_end = plan.valid_to_current | operand if plan.valid_to_current else "null" %}
{% set is_current = "(%s is null or %s = %s)" % (valid_to, valid_to, open_end) if plan.valid_to_current else valid_to ~ " is null" %}
{# Only some snapshots read the clock, so the others may have any kind of updated_at. #}
{% set reads_clock = plan.strategy == "check" or plan.hard_deletes != "ignore" %}

{% macro numbered(label, items) %}
{% for item in items %}{{ item }} as sqlkiln_{{ label }}_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}
{% endmacro %}

{% macro compared() %}
{{ numbered("key", keys) }}{{ ", " ~ numbered("checked", checked) if checked }}
{%- endmacro %}

{% macro compared_names() %}
{% for key in keys %}sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}
{% for column in checked %}, sqlkiln_checked_{{ loop.index }}{% endfor %}
{% endmacro %}

{% macro same_key(left, right) %}
{% for key in keys %}{{ left }}.sqlkiln_key_{{ loop.index }} = {{ right }}.sqlkiln_key_{{ loop.index }}{{ " and " if not loop.last }}{% endfor %}
{% endmacro %}

{{ parts.opening(plan) }}
create or replace temporary table sqlkiln_batch as
select
  *,
  md5({% for part in keys + [time] %}coalesce(cast({{ part }} as varchar), ''){{ " || '|' || " if not loop.last }}{% endfor %}) as {{ scd_id }},
  {{ time }} as {{ updated_at }},
  {{ time }} as {{ valid_from }},
  coalesce(nullif({{ time }}, {{ time }}), {{ open_end }}) as {{ valid_to }}{{ ",\n  'False' as " ~ is_deleted if is_deleted }}
from (
{{ plan.select }}
) as snapshot_query;

{% filter block %}
begin
select {{ parts.failure_if_any("the query of " ~ table ~ " gives a NULL unique_key") }}
from sqlkiln_batch where {{ keys | join(" is null or ") }} is null;
{{ parts.refuse_duplicate_keys(plan, keys) }}
if (not {{ parts.table_exists(plan.relation) }}) then

{{ parts.create_table_from(plan, "sqlkiln_batch", replaces=false) }}
else

-- A table that lacks one of these is no snapshot.
select {{ meta | join(", ") }} from {{ table }} limit 0;
call sqlkiln_match_columns({{ name }}, 'append_new_columns');

create or replace temporary table sqlkiln_incoming as select * from {{ table }} limit 0;
call sqlkiln_insert_batch('insert', 'sqlkiln_incoming');
create or replace temporary table sqlkiln_latest as
select *, {{ compared() }},
  {{ is_current }} as sqlkiln_is_current,
  iff({{ is_current }}, {{ valid_from }}, {{ valid_to }}) as sqlkiln_earliest
from {{ table }}
qualify row_number() over (partition by {{ keys | join(", ") }} order by {{ is_current }} desc, {{ valid_to }} desc, {{ valid_from }} desc) = 1;
{% if plan.strategy == "check" and not checked %}
call sqlkiln_find_changed_rows({{ meta | map("stored_column") | map("quote") | join(",") | literal }});
{% endif %}
{% if reads_clock %}
-- The time in UTC, in the type that this table keeps times in.
create or replace temporary table sqlkiln_clock as select {{ valid_from }} as sqlkiln_now from {{ table }} limit 0;
insert into sqlkiln_clock select to_char(sysdate(), 'YYYY-MM-DD HH24:MI:SS.FF6') || '+00:00';
{% endif %}

-- A new version never has an older one's id, nor starts before the last one.
create or replace temporary table sqlkiln_changes as
select incoming.* replace (
  iff(taken.id is null, incoming.{{ scd_id }}, md5(incoming.{{ scd_id }} || '|' || uuid_string())) as {{ scd_id }},
  iff(sqlkiln_earliest is null or incoming.{{ valid_from }} >= sqlkiln_earliest, incoming.{{ valid_from }}, {{ "greatest(sqlkiln_now, sqlkiln_earliest)" if reads_clock else "sqlkiln_earliest" }}) as {{ valid_from }}
), false as sqlkiln_is_gone
from (select *, {{ compared() }} from sqlkiln_incoming) as incoming
left join sqlkiln_latest as latest on {{ same_key("latest", "incoming") }}
left join (select distinct {{ scd_id }} as id from {{ table }}) as taken on taken.id = incoming.{{ scd_id }}
{% if plan.strategy == "check" and not checked %}
left join (select {{ numbered("key", keys) }} from sqlkiln_changed_rows) as changed on {{ same_key("changed", "incoming") }}
{% endif %}
{% if reads_clock %}
cross join sqlkiln_clock
{% endif %}
where not coalesce(sqlkiln_is_current, false)
{% if is_deleted %}
  or latest.{{ is_deleted }} = 'True'
{% endif %}
{% if plan.strategy == "timestamp" %}
  or coalesce(latest.{{ updated_at }} < incoming.{{ updated_at }}, incoming.{{ updated_at }} is not null)
{%- elif checked %}
{% for column in checked %}
  or latest.sqlkiln_checked_{{ loop.index }} is distinct from incoming.sqlkiln_checked_{{ loop.index }}{{ "\n" if not loop.last }}
{%- endfor %}
{%- else %}
  or changed.sqlkiln_key_1 is not null
{%- endif %};
{% if plan.hard_deletes != "ignore" %}

insert into sqlkiln_changes
select latest.* exclude (sqlkiln_is_current, sqlkiln_earliest) replace (
{% if is_deleted %}
  md5(latest.{{ scd_id }} || '|' || uuid_string()) as {{ scd_id }},
  sqlkiln_now as {{ updated_at }},
  'True' as {{ is_deleted }},
{% endif %}
  greatest(sqlkiln_now, coalesce(latest.{{ valid_from }}, sqlkiln_now)) as {{ valid_from }}
), {{ "false" if is_deleted else "true" }}
from sqlkiln_latest as latest
left join (select {{ numbered("key", keys) }} from sqlkiln_incoming) as incoming on {{ same_key("latest", "incoming") }}
cross join sqlkiln_clock
where sqlkiln_is_current and incoming.sqlkiln_key_1 is null{{ " and latest." ~ is_deleted ~ " is distinct from 'True'" if is_deleted }};
{% endif %}

{% call parts.in_transaction() %}
  update {{ table }} set {{ valid_to }} = sqlkiln_ended_at
  from (select {{ compared_names() }}, {{ valid_from }} as sqlkiln_ended_at from sqlkiln_changes) as ended
  where {{ is_current }}{% for key in keys %} and {{ key }} is not distinct from sqlkiln_key_{{ loop.index }}{% endfor %};
  insert into {{ table }}
  select * exclude ({{ compared_names() }}, sqlkiln_is_gone) replace ({{ open_end }} as {{ valid_to }})
  from sqlkiln_changes where not sqlkiln_is_gone;
{% endcall %}

end if;
end;
{% endfilter %}


{{ parts.closing(plan, kind_may_change=false) }}
