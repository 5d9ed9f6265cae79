{% import "scripts/parts.sql" as parts %}
{% set table, name, size = plan.relation.sql, plan.relation.sql | literal, plan.batch_size %}
{% set time = plan.event_time | operand %}
{% set in_batch = time ~ " >= $sqlkiln_batch_start and " ~ time ~ " < $sqlkiln_batch_end" %}
{% set now = "to_timestamp_ntz($sqlkiln_run_started_at)" %}
{% set look_back = "date_trunc('%s', dateadd(%s, -%d, %s))" % (size, size, plan.lookback, now) %}
{% set progress = plan.relation.database | quote ~ "." ~ plan.relation.schema | quote ~ "." ~ plan.relation | sibling("__BUILT_UNTIL") | quote %}
{% set backfill = "to_timestamp_ntz('%s')" % plan.start if plan.start %}

{% macro set_bound(variable, moment) %}
set sqlkiln_{{ variable }} = (select to_char({{ moment }}, 'YYYY-MM-DD HH24:MI:SS') || '+00:00');
{% endmacro %}

{% macro each_batch(start, select) %}
{{ set_bound("batch_end", "date_trunc('%s', %s)" % (size, start)) -}}
repeat
set sqlkiln_batch_start = $sqlkiln_batch_end;
{{ set_bound("batch_end", "dateadd(%s, 1, to_timestamp_ntz($sqlkiln_batch_start))" % size) }}
{{ parts.batch(plan, select) -}}
select {{ parts.failure_if_any("the query of " ~ table ~ " gives a value of " ~ plan.event_time ~ " that is outside its batch") }}
from sqlkiln_batch where not coalesce({{ in_batch }}, false);
{{ caller() -}}
until ((select to_timestamp_ntz($sqlkiln_batch_end) {{ ">= to_timestamp_ntz('%s')" % plan.end if plan.end else "> " ~ now }}))
end repeat;
{% endmacro %}

{% macro note_progress() %}
create or replace transient table {{ progress }} as select to_timestamp_ntz($sqlkiln_batch_end) as built_until;
{% endmacro %}

{% macro replace_batch() %}
call sqlkiln_match_columns({{ name }}, '{{ plan.on_schema_change }}');
{% call parts.in_transaction() %}
  delete from {{ table }} where {{ in_batch }};
  call sqlkiln_insert_batch('insert', {{ name }});
{% endcall %}
{% endmacro %}

{% macro first_run() %}
drop table if exists sqlkiln_all_batches;
{% call each_batch(backfill or "to_timestamp_ntz('%s')" % plan.begin, plan.select) %}
create temporary table if not exists sqlkiln_all_batches as select * from sqlkiln_batch limit 0;
insert into sqlkiln_all_batches select * from sqlkiln_batch;
{% endcall %}
{% if plan.full_refresh and plan.start %}
if ($sqlkiln_in_place) then
  {{ set_bound("batch_start", "date_trunc('%s', %s)" % (size, backfill)) | trim }}
  select {{ parts.failure_if_any("a full refresh of these batches alone would lose the other batches of " ~ table) }}
  from {{ table }} where not coalesce({{ in_batch }}, false);
end if;
{% endif %}
{{ parts.create_table_from(plan, "sqlkiln_all_batches", plan.full_refresh) -}}
drop table sqlkiln_all_batches;
{{ "drop table if exists " ~ progress ~ ";\n" if plan.start else note_progress() -}}
{% endmacro %}

{{ parts.opening(plan) }}{{ parts.make_way(plan, replaces=plan.full_refresh) }}
{% filter block %}
begin
{% if plan.full_refresh %}
{{ first_run() -}}
{% else %}
if (not $sqlkiln_in_place) then

{{ first_run() }}
else

{% for check in plan.incremental_guards %}
{{ parts.guard(check) }}
{% endfor %}
{% if plan.start %}
{% call each_batch(backfill, plan.incremental_select) %}
{{ replace_batch() -}}
{% endcall %}
{% else %}
-- After missed runs, it starts from where the last one ended.
create transient table if not exists {{ progress }} (built_until timestamp_ntz);
set sqlkiln_look_back = (select {{ look_back }});
set sqlkiln_since = (
  select least($sqlkiln_look_back, coalesce(dateadd({{ size }}, -{{ plan.lookback or 1 }}, max(built_until)), $sqlkiln_look_back)) from {{ progress }});
{% call each_batch("$sqlkiln_since", plan.incremental_select) %}
-- A batch from before the look-back keeps its rows if the sources now give fewer.
if ((select to_timestamp_ntz($sqlkiln_batch_start) >= $sqlkiln_look_back or count(*) <= (select count(*) from sqlkiln_batch)
  from {{ table }} where to_timestamp_ntz($sqlkiln_batch_start) < $sqlkiln_look_back and {{ in_batch }})) then
{{ replace_batch() -}}
end if;
{% endcall %}
{{ note_progress() -}}
{% endif %}
{% if plan.on_schema_change == "sync_all_columns" %}
call sqlkiln_drop_lost_columns({{ name }});
{% endif %}

end if;
{% endif %}
end;
{% endfilter %}


{{ parts.closing(plan) }}
