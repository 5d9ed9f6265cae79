-- Incremental "a"."events", compiled by sqlkiln from models/events.sql
set variable sqlkiln_was_view = sqlkiln_replaces('view', 'a.events');
set search_path = sqlkiln_path_if(getvariable('sqlkiln_was_view'));
drop view if exists "a"."events";
set search_path = getvariable('sqlkiln_search_path');

-- The first run. If the table exists, this query does not run.
create table if not exists "a"."events" as select *, true as sqlkiln_is_new from (
select id, seen_at, getvariable('sqlkiln_invocation_id') as run from "raw"."events"
);
set variable sqlkiln_is_incremental = not sqlkiln_has_column('"a"."events"', 'sqlkiln_is_new');
alter table "a"."events" drop column if exists sqlkiln_is_new;

-- Every later run.
create temp table sqlkiln_batch as from (
select id, seen_at, getvariable('sqlkiln_invocation_id') as run from "raw"."events"

where seen_at > (select max(seen_at) from "a"."events")
) where getvariable('sqlkiln_is_incremental');

set variable sqlkiln_compared = sqlkiln_compare('"a"."events"');
set variable sqlkiln_columns = sqlkiln_choose_types('"a"."events"', getvariable('sqlkiln_compared'), 'append_new_columns', has_batch := getvariable('sqlkiln_is_incremental'), may_widen := true);
create temp table sqlkiln_history as from sqlkiln_reshaped('"a"."events"');
set variable sqlkiln_is_reshaped = sqlkiln_columns_changed();
set search_path = sqlkiln_path_if(getvariable('sqlkiln_is_reshaped'));
drop table if exists "a"."events";
set search_path = getvariable('sqlkiln_search_path');
create table if not exists "a"."events" as from sqlkiln_history;
drop table sqlkiln_history;

select error(concat('the query of "a"."events" gives a duplicate unique_key: ', row(id)::varchar))
from sqlkiln_batch
where getvariable('sqlkiln_is_incremental')
group by id
having count(*) > 1;

merge into "a"."events" as DBT_INTERNAL_DEST
using (from sqlkiln_shared('sqlkiln_batch')) as DBT_INTERNAL_SOURCE
on DBT_INTERNAL_SOURCE.id is not distinct from DBT_INTERNAL_DEST.id
when matched then update by name
when not matched then insert by name;
drop table sqlkiln_batch;
analyze "a"."events";
