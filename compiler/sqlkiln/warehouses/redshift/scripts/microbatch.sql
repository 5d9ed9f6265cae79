{% import "scripts/parts.sql" as parts %}
{% set table = plan.relation.sql %}
{% set time = plan.event_time | operand %}
{% set size = plan.batch_size %}
{% set progress = plan.relation | sibling("__built_until") %}
{% set staging = plan.relation | sibling("__sqlkiln_new") %}
{% set reads_itself = table in plan.incremental_select %}

{% macro batch_after(moment) -%}
dateadd({{ size }}, 1, date_trunc('{{ size }}', dateadd(microsecond, -1, cast({{ moment }} as timestamp))))
{%- endmacro %}

{% macro bound(moment) %}to_char({{ moment }}, 'YYYY-MM-DD HH24:MI:SS') || '+00:00'{% endmacro %}

{% macro between(starts, ends) -%}
{{ (time ~ " >= ") | literal }} || quote_literal({{ starts }}) || {{ (" and " ~ time ~ " < ") | literal }} || quote_literal({{ ends }})
{%- endmacro %}

{% macro run(select) %}
  execute replace(replace({{ ("create temp table sqlkiln_batch as\n" ~ select ~ "\n") | dollar_quoted }}, '<sqlkiln batch start>', starts), '<sqlkiln batch end>', ends);
{% endmacro %}

{% set body %}
declare
  had_table boolean;
  is_new boolean;
  is_first boolean := true;
  filled_name varchar := {{ plan.relation.name | literal }};
  filled varchar(600);
  progress_id bigint;
  run_end timestamp := {{ batch_after(plan.end | literal if plan.start else "left(current_setting('sqlkiln.run_started_at'), 19)") }};
  batch_start timestamp := date_trunc('{{ size }}', timestamp {{ (plan.start or plan.begin) | literal }});
  usual_start timestamp;
  starts varchar;
  ends varchar;
  in_batch varchar(65535);
  loses_rows boolean;
begin
call sqlkiln_is_table({{ plan.relation | arguments }}, had_table);
is_new := {{ "true" if plan.full_refresh else "not had_table" }};
{% if plan.incremental_guards %}
if not is_new then
{% for check in plan.incremental_guards %}
{{ parts.guard(check) -}}
{% endfor %}
end if;
{% endif %}
{% if plan.full_refresh and plan.start %}
if had_table then
  call sqlkiln_refuse_rows({{ ("a full refresh of these batches alone would lose the other rows of " ~ table) | literal }},
    {{ ("select 1 from " ~ table ~ " where (") | literal }} || {{ between(bound("batch_start"), bound("run_end")) }} || ') is not true');
end if;
{% endif %}

-- This view says where the last run's batches ended.
call sqlkiln_find({{ progress | arguments }}, progress_id);
{% if plan.start %}
if is_new and progress_id is not null then
  drop view {{ progress.sql }};
end if;
{% else %}
if not is_new then
  usual_start := dateadd({{ size }}, -{{ plan.lookback + 1 }}, run_end);
  batch_start := usual_start;
  if progress_id is not null then
    execute {{ ("select built_until from " ~ progress.sql) | literal }} into batch_start;
    batch_start := least(usual_start, date_trunc('{{ size }}', dateadd({{ size }}, -{{ plan.lookback }}, batch_start)));
  end if;
end if;
execute {{ ("create or replace view " ~ progress.sql ~ " as select timestamp ") | literal }}
  || quote_literal(to_char(run_end, 'YYYY-MM-DD HH24:MI:SS')) || ' as built_until';
{% endif %}
{% if not reads_itself %}
if is_new then
  filled_name := {{ staging.name | literal }};
end if;
{% endif %}
filled := {{ (plan.relation.schema | quote ~ ".") | literal }} || quote_ident(filled_name);

loop
  starts := {{ bound("batch_start") }};
  ends := {{ bound("least(dateadd(" ~ size ~ ", 1, batch_start), run_end)") }};
  in_batch := {{ between("starts", "ends") }};
{% if plan.select == plan.incremental_select %}
{{ run(plan.select) -}}
{% else %}
  if is_new and is_first then
{{ run(plan.select) -}}
  else
{{ run(plan.incremental_select) -}}
  end if;
{% endif %}
{{ parts.apply_contract(plan) }}
  call sqlkiln_refuse_rows({{ (table ~ ": the batch from ") | literal }} || starts || {{ (" gives rows whose " ~ plan.event_time ~ " is outside it: give each parent an event_time") | literal }},
    'select 1 from sqlkiln_batch where (' || in_batch || ') is not true');

  if is_new and is_first then
{{ parts.table_from_batch(plan) -}}
{{ parts.publish(plan) if reads_itself -}}
  else
    -- A batch from before the look-back keeps its rows if the sources now give fewer.
    loses_rows := false;
    if batch_start < usual_start then
      execute 'select count(*) > (select count(*) from sqlkiln_batch) from ' || filled || ' where ' || in_batch into loses_rows;
    end if;
    if not loses_rows then
      {{ parts.match_columns(plan, plan.on_schema_change, plan.relation.schema | literal ~ ", filled_name") | trim }}
      execute 'delete from ' || filled || ' where ' || in_batch;
      call sqlkiln_insert_batch(filled);
    end if;
  end if;
  drop table sqlkiln_batch;
  is_first := false;
  batch_start := dateadd({{ size }}, 1, batch_start);
  exit when batch_start >= run_end;
end loop;
{% if not reads_itself %}
if is_new then
{{ parts.publish(plan) -}}
end if;
{% endif %}
end
{% endset %}
{{ parts.step(plan, body, plan.pre_hooks) -}}
{{ parts.closing(plan, plan.post_hooks) }}
