-- Snapshot "a"."plan_history", compiled by sqlkiln from snapshots/history.yml
select error('"a"."plan_history" is a view, and a snapshot needs a table: drop the view, or give the snapshot another name')
where sqlkiln_exists('view', 'a.plan_history');

create temp table sqlkiln_batch as
select
  *,
  md5(concat(code::varchar, '|', now()::timestamp::varchar)) as dbt_scd_id,
  now()::timestamp as dbt_updated_at,
  now()::timestamp as dbt_valid_from,
  now()::timestamp as dbt_valid_to
from (
select * from "a"."plans"
);

select error(concat(
  'the query of snapshot "a"."plan_history" gives a ', if(code is null, 'NULL', 'duplicate'),
  ' unique_key: ', row(code)::varchar
))
from sqlkiln_batch
group by code
having count(*) > 1 or code is null;

create table if not exists "a"."plan_history" as from sqlkiln_batch limit 0;
set variable sqlkiln_compared = sqlkiln_compare('"a"."plan_history"');
from sqlkiln_check_snapshot('"a"."plan_history"', getvariable('sqlkiln_compared'), ['dbt_scd_id', 'dbt_updated_at', 'dbt_valid_from', 'dbt_valid_to']);
set variable sqlkiln_columns = sqlkiln_choose_types('"a"."plan_history"', getvariable('sqlkiln_compared'), 'append_new_columns', may_widen := true);
create temp table sqlkiln_history as from sqlkiln_reshaped('"a"."plan_history"');
set variable sqlkiln_is_reshaped = sqlkiln_columns_changed();
set search_path = sqlkiln_path_if(getvariable('sqlkiln_is_reshaped'));
drop table if exists "a"."plan_history";
set search_path = getvariable('sqlkiln_search_path');
create table if not exists "a"."plan_history" as from sqlkiln_history;
drop table sqlkiln_history;

create temp table sqlkiln_changes as
with incoming as (
  select *, code as sqlkiln_key_1, row(price) as sqlkiln_checked
  from sqlkiln_shared('sqlkiln_batch')
),
latest as (
  select *, code as sqlkiln_key_1, row(price) as sqlkiln_checked,
    dbt_valid_to is null as sqlkiln_is_current,
    if(sqlkiln_is_current, dbt_valid_from, sqlkiln_real_end('"a"."plan_history"', dbt_valid_from, dbt_valid_to)) as sqlkiln_earliest
  from sqlkiln_shared('"a"."plan_history"')
  qualify row_number() over (partition by sqlkiln_key_1 order by sqlkiln_is_current desc, dbt_valid_to desc, dbt_valid_from desc) = 1
)
-- A new version never has an older one's id, nor starts before the last one.
select incoming.* replace (
  if(
    incoming.dbt_scd_id in (select dbt_scd_id from "a"."plan_history"),
    md5(concat(incoming.dbt_scd_id, '|', now()::timestamp)),
    incoming.dbt_scd_id
  ) as dbt_scd_id,
  if(
    sqlkiln_is_current is null or incoming.dbt_valid_from >= coalesce(sqlkiln_earliest, incoming.dbt_valid_from),
    incoming.dbt_valid_from,
    greatest(try(sqlkiln_now(incoming.dbt_valid_from)), sqlkiln_earliest)
  ) as dbt_valid_from
)
from incoming
left join latest using (sqlkiln_key_1)
where sqlkiln_is_current is not true
  or latest.sqlkiln_checked is distinct from incoming.sqlkiln_checked
  or list_has_any(sqlkiln_added_columns(), ['price']);

update "a"."plan_history"
set dbt_valid_to = sqlkiln_ended_at
from (select sqlkiln_key_1, dbt_valid_from as sqlkiln_ended_at from sqlkiln_changes)
where dbt_valid_to is null and code is not distinct from sqlkiln_key_1;

insert into "a"."plan_history" by name
select * replace (null as dbt_valid_to)
from sqlkiln_shared('sqlkiln_changes');

drop table sqlkiln_changes;
drop table sqlkiln_batch;
-- While this type stands beside the table, no model or seed may take its name.
create or replace type "a"."plan_history__is_snapshot" as enum ('dbt_scd_id');
