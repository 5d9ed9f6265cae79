-- Snapshot "analytics_history"."price_list_history", compiled by sqlkiln from snapshots/price_list_history.yml
select error('"analytics_history"."price_list_history" is a view, and a snapshot needs a table: drop the view, or give the snapshot another name')
where sqlkiln_exists('view', 'analytics_history.price_list_history');

create temp table sqlkiln_batch as
select
  *,
  md5(concat(sku::varchar, '|', updated_at::varchar)) as dbt_scd_id,
  updated_at as dbt_updated_at,
  updated_at as dbt_valid_from,
  updated_at as dbt_valid_to
from (
select * from "analytics_staging"."stg_products"
);

select error(concat(
  'the query of snapshot "analytics_history"."price_list_history" gives a ', if(sku is null, 'NULL', 'duplicate'),
  ' unique_key: ', row(sku)::varchar
))
from sqlkiln_batch
group by sku
having count(*) > 1 or sku is null;

create table if not exists "analytics_history"."price_list_history" as from sqlkiln_batch limit 0;
set variable sqlkiln_compared = sqlkiln_compare('"analytics_history"."price_list_history"');
from sqlkiln_check_snapshot('"analytics_history"."price_list_history"', getvariable('sqlkiln_compared'), ['dbt_scd_id', 'dbt_updated_at', 'dbt_valid_from', 'dbt_valid_to']);
set variable sqlkiln_columns = sqlkiln_choose_types('"analytics_history"."price_list_history"', getvariable('sqlkiln_compared'), 'append_new_columns', may_widen := true);
create temp table sqlkiln_history as from sqlkiln_reshaped('"analytics_history"."price_list_history"');
set variable sqlkiln_is_reshaped = sqlkiln_columns_changed();
set search_path = sqlkiln_path_if(getvariable('sqlkiln_is_reshaped'));
drop table if exists "analytics_history"."price_list_history";
set search_path = getvariable('sqlkiln_search_path');
create table if not exists "analytics_history"."price_list_history" as from sqlkiln_history;
drop table sqlkiln_history;

create temp table sqlkiln_changes as
with incoming as (
  select *, sku as sqlkiln_key_1
  from sqlkiln_shared('sqlkiln_batch')
),
latest as (
  select *, sku as sqlkiln_key_1,
    dbt_valid_to is null as sqlkiln_is_current,
    if(sqlkiln_is_current, dbt_valid_from, sqlkiln_real_end('"analytics_history"."price_list_history"', dbt_valid_from, dbt_valid_to)) as sqlkiln_earliest
  from sqlkiln_shared('"analytics_history"."price_list_history"')
  qualify row_number() over (partition by sqlkiln_key_1 order by sqlkiln_is_current desc, dbt_valid_to desc, dbt_valid_from desc) = 1
)
-- A new version never has an older one's id, nor starts before the last one.
select incoming.* replace (
  if(
    incoming.dbt_scd_id in (select dbt_scd_id from "analytics_history"."price_list_history"),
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
  or coalesce(latest.dbt_updated_at < incoming.dbt_updated_at, incoming.dbt_updated_at is not null);

update "analytics_history"."price_list_history"
set dbt_valid_to = sqlkiln_ended_at
from (select sqlkiln_key_1, dbt_valid_from as sqlkiln_ended_at from sqlkiln_changes)
where dbt_valid_to is null and sku is not distinct from sqlkiln_key_1;

insert into "analytics_history"."price_list_history" by name
select * replace (null as dbt_valid_to)
from sqlkiln_shared('sqlkiln_changes');

drop table sqlkiln_changes;
drop table sqlkiln_batch;
-- While this type stands beside the table, no model or seed may take its name.
create or replace type "analytics_history"."price_list_history__is_snapshot" as enum ('dbt_scd_id');
