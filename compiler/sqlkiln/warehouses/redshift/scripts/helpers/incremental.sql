-- Writing sqlkiln_batch to an incremental model or a snapshot ---------------------------------------------------------
-- A list of names comes as |a|b|.

create or replace procedure {{ home }}.sqlkiln_insert_batch(target varchar(600)) as $$
declare
  column_list varchar(65535);
  value_list varchar(65535);
begin
  call sqlkiln_shared_columns(target, column_list, value_list);
  execute 'insert into ' || target || ' (' || replace(column_list, chr(10), ', ') || ') select '
    || replace(value_list, chr(10), ', ') || ' from sqlkiln_batch as dbt_internal_source';
end $$ language plpgsql;

create or replace procedure {{ home }}.sqlkiln_merge_batch(
  target varchar(600), matches varchar(65535), updated varchar(65535), excluded varchar(65535)
) as $$
declare
  column_list varchar(65535);
  value_list varchar(65535);
  column_sql varchar(300);
  listed varchar(300);
  assignments varchar(65535);
  place integer := 1;
begin
  call sqlkiln_shared_columns(target, column_list, value_list);
  loop
    column_sql := split_part(column_list, chr(10), place);
    exit when column_sql = '';
    listed := '|' || btrim(column_sql, '"') || '|';
    if (updated = '' or strpos(updated, listed) > 0) and strpos(excluded, listed) = 0 then
      assignments := coalesce(assignments || ', ', '') || column_sql || ' = ' || split_part(value_list, chr(10), place);
    end if;
    place := place + 1;
  end loop;
  column_sql := split_part(column_list, chr(10), 1);  -- MERGE must update something.
  execute 'merge into ' || target || ' using sqlkiln_batch as dbt_internal_source on ' || matches
    || ' when matched then update set ' || coalesce(assignments, column_sql || ' = ' || target || '.' || column_sql)
    || ' when not matched then insert (' || replace(column_list, chr(10), ', ') || ') values ('
    || replace(value_list, chr(10), ', ') || ')';
end $$ language plpgsql;

-- The condition that a checked column differs between the rows `stored` and `incoming`. No list means every column but
-- the meta columns. As in dbt, a checked column that the table does not have yet makes every row a new version.
create or replace procedure {{ home }}.sqlkiln_checked_values_differ(
  target varchar(600), checked varchar(65535), meta varchar(1000), differs inout varchar(65535)
) as $$
declare
  target_id bigint;
  batch_id bigint;
  pair record;
  unseen varchar(65535) := checked;
begin
  call sqlkiln_id(target, target_id);
  call sqlkiln_id('sqlkiln_batch', batch_id);
  differs := 'false';
  for pair in
    select incoming.attname, quote_ident(incoming.attname) as written, stored.attname is null as is_added
    from pg_attribute incoming
    left join pg_attribute stored on stored.attrelid = target_id and stored.attname = incoming.attname
    where incoming.attrelid = batch_id and incoming.attnum > 0 and not incoming.attisdropped
      and strpos(meta, '|' || incoming.attname || '|') = 0
      and (checked = '' or strpos(checked, '|' || incoming.attname || '|') > 0)
    order by incoming.attnum
  loop
    unseen := replace(unseen, '|' || pair.attname || '|', '|');
    differs := differs || ' or ' || case when pair.is_added then 'true' else
      'coalesce(stored.' || pair.written || ' <> incoming.' || pair.written
      || ', stored.' || pair.written || ' is not null or incoming.' || pair.written || ' is not null)' end;
  end loop;
  unseen := btrim(unseen, '|');
  if unseen <> '' then
    raise exception '%: check_cols names %, which is not a column of its query', target, unseen;
  end if;
end $$ language plpgsql;

create or replace procedure {{ home }}.sqlkiln_check_snapshot(
  target varchar(600), meta varchar(1000), valid_from varchar, valid_to varchar, is_current varchar(65535)
) as $$
declare
  target_id bigint;
  stored record;
  lacking varchar(1000) := meta;
  ends_are_times boolean;
begin
  call sqlkiln_id(target, target_id);
  for stored in
    select a.attname, format_type(a.atttypid, null) as type_name from pg_attribute a join pg_class c on c.oid = a.attrelid
    where c.oid = target_id and c.relkind = 'r'
  loop
    lacking := replace(lacking, '|' || stored.attname || '|', '|');
    if stored.attname = valid_to then
      ends_are_times := stored.type_name ~ '^(date|timestamp)';
    end if;
  end loop;
  lacking := replace(btrim(lacking, '|'), '|', ', ');
  if lacking <> '' then
    raise exception '% is a view, or a table that is not a snapshot of this kind: it lacks %', target, lacking;
  end if;
  if ends_are_times then
    call sqlkiln_refuse_rows(
      'current rows of ' || target || ' end at a time that is not its dbt_valid_to_current: update those rows, or the config',
      'select 1 from ' || target || ' where (' || is_current || ') is not true and ' || quote_ident(valid_to)
        || ' > (select greatest(max(' || quote_ident(valid_from) || '), sysdate + interval ''2 days'') from ' || target || ')');
  end if;
end $$ language plpgsql;
