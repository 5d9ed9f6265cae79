{% import "scripts/parts/contracts.sql" as contracts %}
{% import "scripts/parts/relations.sql" as relations %}
{% import "scripts/parts/strategies.sql" as strategies %}
{% set table = plan.relation.sql %}
{% set time = plan.event_time | operand %}
{% set size = plan.batch_size | literal %}
{% set is_incremental = "getvariable('sqlkiln_is_incremental')" %}
{% set exists = "(from sqlkiln_look_up('table', %s, %s))" % ((plan.relation.schema ~ "." ~ plan.relation.name) | literal, plan.relation.database | literal) %}
{% set progress = relations.sibling(plan.relation, plan.relation.name ~ "__built_until") %}
{% set may_reshape = plan.on_schema_change in ("append_new_columns", "sync_all_columns") and not plan.contract %}
{{ relations.save_settings(plan) -}}
{{ relations.opening(plan.pre_hooks + (plan.sql_header,)) -}}
{{ relations.drop_any("view", plan.relation) -}}
set variable sqlkiln_is_incremental = {{ "false" if plan.full_refresh else exists }};
{% for check in plan.incremental_guards %}
{{ relations.guard(check, is_incremental) -}}
{% endfor %}

-- The one value of this type is where the last run's batches ended.
create type if not exists {{ progress }} as enum ('infinity');
{% if plan.start %}
set variable sqlkiln_built_until = if({{ is_incremental }}, enum_first(null::{{ progress }}), 'infinity');
set variable sqlkiln_batches = sqlkiln_batches({{ size }}, {{ plan.start | literal }}, sqlkiln_batch_after({{ size }}, {{ plan.end | literal }}));
{% else %}
set variable sqlkiln_built_until = sqlkiln_batch_after({{ size }}, getvariable('sqlkiln_run_started_at'));
set variable sqlkiln_usual_since = getvariable('sqlkiln_built_until') - interval {{ plan.lookback + 1 }} {{ plan.batch_size }};
set variable sqlkiln_since = if(
  {{ is_incremental }},
  least(getvariable('sqlkiln_usual_since'), enum_first(null::{{ progress }})::timestamp - interval {{ plan.lookback }} {{ plan.batch_size }}),
  timestamp {{ plan.begin | literal }});
set variable sqlkiln_batches = sqlkiln_batches({{ size }}, getvariable('sqlkiln_since'), getvariable('sqlkiln_built_until'), getvariable('sqlkiln_usual_since'));
{% endif %}
set variable sqlkiln_run_starts = (getvariable('sqlkiln_batches'))[1].starts;
set variable sqlkiln_run_ends = (getvariable('sqlkiln_batches'))[-1].ends;
create or replace type {{ progress }} as enum (select getvariable('sqlkiln_built_until')::varchar);
{% if table in plan.incremental_select %}

select error({{ (table ~ " reads its own table, and DuckDB cannot show a batch the rows of the one before: backfill one batch at a time, or use another incremental_strategy") | literal }})
where len(getvariable('sqlkiln_batches')) > 1;
{% endif %}

create temp table sqlkiln_batch as from sqlkiln_each_batch(getvariable('sqlkiln_batches'), {{ ("\n" ~ plan.select ~ "\n") | dollar_quoted }}
{%- if plan.incremental_select != plan.select %}, later_query := {{ ("\n" ~ plan.incremental_select ~ "\n") | dollar_quoted }}{% endif %});

-- A row outside its batch is left to the batch of its time, so that batch must give it.
select error(format({{ "{} would lose a row whose {} is {}: the query gives it only in the batch of another time" | literal }}, {{ table | literal }}, {{ plan.event_time | literal }}, coalesce(moment::varchar, 'null')))
from (select {{ time }} as moment, sqlkiln_starts, sqlkiln_ends from sqlkiln_batch)
where moment is null or sqlkiln_is_in_run(moment)
group by moment
having bool_or(sqlkiln_is_between(moment, sqlkiln_starts, sqlkiln_ends)) is not true;
delete from sqlkiln_batch
where not sqlkiln_is_between({{ time }}, sqlkiln_starts, sqlkiln_ends)
  and ({{ is_incremental }} or sqlkiln_is_in_run({{ time }}) or sqlkiln_starts <> getvariable('sqlkiln_run_starts'));
alter table sqlkiln_batch drop column sqlkiln_starts;
alter table sqlkiln_batch drop column sqlkiln_ends;
{{ contracts.check(plan) if plan.contract }}
{% set definition = contracts.definition(plan.contract) if plan.contract else "as from sqlkiln_batch limit 0" %}
{% if plan.full_refresh %}
{% if plan.start %}
set variable sqlkiln_was_table = {{ exists }};
select error({{ ("a full refresh of these batches alone would lose the other rows of " ~ table ~ ": leave out --full-refresh or the backfill's times, or drop the table") | literal }})
from query(if(getvariable('sqlkiln_was_table'), {{ ("select " ~ time ~ " from " ~ table) | literal }}, {{ ("select " ~ time ~ " from sqlkiln_batch limit 0") | literal }})) as stored (moment)
where sqlkiln_is_in_run(moment) is not true;
{% endif %}
create or replace table {{ table }} {{ definition }};
{{ relations.indexes(plan) -}}
insert into {{ table }} by name from sqlkiln_batch;
{% else %}
create table if not exists {{ table }} {{ definition }};
{% if plan.contract and plan.on_schema_change == "append_new_columns" %}
{% for column in plan.contract.columns %}
alter table {{ table }} add column if not exists {{ column.name | quote }} {{ column.type }};
{% endfor %}
{% endif %}
set variable sqlkiln_compared = sqlkiln_compare({{ table | literal }});
set variable sqlkiln_columns = sqlkiln_choose_types({{ table | literal }}, getvariable('sqlkiln_compared'), '{{ plan.on_schema_change }}'{{ ", may_widen := true" if may_reshape }});
{{ relations.reshape(plan.relation) if may_reshape -}}
{{ relations.indexes(plan) }}
{% if plan.start %}
delete from {{ table }} where sqlkiln_is_in_run({{ time }});
{% else %}
-- A batch from before the look-back keeps its rows if the sources now give fewer.
create temp table sqlkiln_kept as
select starts, ends
from (select unnest(getvariable('sqlkiln_batches'), recursive := true)) as batch
where is_missed and {{ is_incremental }}
  and (select count(*) from {{ table }} where sqlkiln_is_in_run({{ time }}) and sqlkiln_is_between({{ time }}, batch.starts, batch.ends))
    > (select count(*) from sqlkiln_batch where sqlkiln_is_between({{ time }}, batch.starts, batch.ends));
{% set is_kept = "exists (from sqlkiln_kept as kept (sqlkiln_starts, sqlkiln_ends) where sqlkiln_is_between(%s, sqlkiln_starts, sqlkiln_ends))" % time %}
delete from sqlkiln_batch where {{ is_kept }};
delete from {{ table }} where sqlkiln_is_in_run({{ time }})
  and not {{ is_kept }};
drop table sqlkiln_kept;
{% endif %}
{{ strategies.append(plan) -}}
{% endif %}
drop table sqlkiln_batch;
{{ contracts.foreign_keys(plan) -}}
{{ relations.comments(plan, "table") -}}
{{ relations.statements(plan.post_hooks) -}}
{{ relations.closing(plan) -}}
