-- Snapshots -----------------------------------------------------------------------------------------------------------

-- The condition that a checked value differs between dbt_internal_dest and dbt_internal_source. As in dbt, a checked
-- column that the table does not have yet makes every row a new version.
create or replace function pg_temp.checked_values_differ(target regclass, check_columns text[], meta_columns text[])
returns text language plpgsql as $$
begin
  check_columns := coalesce(check_columns, array(
    select '"' || replace(name, '"', '""') || '"' from pg_temp.columns_of('sqlkiln_batch'::regclass)
    where name <> all (meta_columns)));
  execute format('select %s from sqlkiln_batch where false', array_to_string(check_columns, ', '));
  return (
    select string_agg(case when new.name is not null and old.name is null then 'true' else
      format('%1$s%3$s is distinct from %2$s%3$s',
        pg_temp.of_row('dbt_internal_dest', checked), pg_temp.of_row('dbt_internal_source', checked),
        case  -- These types have no true equality.
          when new.type in ('json', 'json[]') then '::' || replace(new.type, 'json', 'jsonb')
          when new.type in ('xml', 'point', 'polygon', 'box', 'circle', 'path') then '::text' end) end, ' or ')
    from unnest(check_columns) as checked
    left join pg_temp.columns_of('sqlkiln_batch'::regclass) as new on new.name = pg_temp.column_named(checked)
    left join pg_temp.columns_of(target) as old on old.name = new.name);
end $$;

-- Fills each <name> in a statement, in one pass, so that no value is searched for names in its turn.
create or replace function pg_temp.filled(statement text, parts jsonb) returns text language sql immutable as $$
  select string_agg(coalesce(parts ->> piece[1], piece[2]), '' order by place)
  from regexp_matches(statement, '<([a-z_]+)>|([^<]+|<)', 'g') with ordinality as pieces (piece, place)
$$;

-- Adds to a snapshot's table from sqlkiln_batch, which holds each source row as it would be stored if it were new.
create or replace procedure pg_temp.record_versions(
  target text, unique_key text[], strategy text, hard_deletes text,
  check_columns text[] default null, valid_to_current text default null,
  scd_id text default 'dbt_scd_id', updated_at text default 'dbt_updated_at', valid_from text default 'dbt_valid_from',
  valid_to text default 'dbt_valid_to', is_deleted text default 'dbt_is_deleted'
) language plpgsql as $$
declare
  meta_columns constant text[] := array_remove(
    array[scd_id, updated_at, valid_from, valid_to, case hard_deletes when 'new_record' then is_deleted end], null);
  step_time constant text := format('%L::timestamp', pg_temp.step_time());
  missing text;
  changed text;
  time_type text;
  open_end text;
  parts jsonb;
begin
  if not pg_temp.is_table(target) then
    raise exception '% is a %, and a snapshot needs a table', target, pg_temp.kind_of(target::regclass)
      using errcode = 'wrong_object_type', hint = 'Nothing was changed. Drop it, or give the snapshot another name.';
  end if;
  select string_agg(name, ', ') into missing from unnest(meta_columns) as name
  where name not in (select c.name from pg_temp.columns_of(target::regclass) as c);
  if missing is not null then
    raise exception '% is not a snapshot table of this kind: it lacks %', target, missing
      using errcode = 'undefined_column',
        hint = 'Nothing was changed. Add or rename those columns, or give the snapshot another name.';
  end if;
  call pg_temp.check_reach(target::regclass, 'update');

  changed := case strategy
    when 'check' then pg_temp.checked_values_differ(target::regclass, check_columns, meta_columns)
    else format('dbt_internal_dest.%1$I < dbt_internal_source.%1$I
      or dbt_internal_dest.%1$I is null and dbt_internal_source.%1$I is not null', updated_at) end;
  time_type := pg_temp.type_of(target::regclass, valid_from);
  call pg_temp.match_columns(target, on_schema_change => 'append_new_columns');
  if time_type <> pg_temp.type_of(target::regclass, valid_from) then  -- One version's start is another's end.
    time_type := pg_temp.type_of(target::regclass, valid_from);
    call pg_temp.alter_columns(target::regclass, array[format('alter column %I type %s', valid_to, time_type)]);
  end if;

  parts := jsonb_build_object(
    'target', target::regclass::text, 'scd_id', quote_ident(scd_id), 'updated_at', quote_ident(updated_at),
    'valid_from', quote_ident(valid_from), 'valid_to', quote_ident(valid_to), 'is_deleted', quote_ident(is_deleted),
    'changed', changed, 'step_time', step_time, 'open_end', coalesce(valid_to_current, 'null'),
    'same_key', pg_temp.keys_match(target::regclass, unique_key, nulls_match => false),
    'is_current', concat(
      format('(dbt_internal_dest.%I is null', valid_to),
      ' or dbt_internal_dest.' || quote_ident(valid_to) || ' = (' || valid_to_current || ')', ')'),
    'is_live', case hard_deletes when 'new_record'
      then format('dbt_internal_dest.%I is distinct from ''True''', is_deleted) else 'true' end,
    'time_if_unknown', case when time_type ~ '^(date|timestamp)' then step_time else 'null' end,
    'source_columns', (
      select string_agg(quote_ident(name), ', ') from pg_temp.columns_of('sqlkiln_batch'::regclass)
      where name <> all (meta_columns)));

  if time_type ~ '^(date|timestamp)' then
    -- A version that ends in the future, with none after it, was marked as current by another dbt_valid_to_current.
    execute pg_temp.filled($sql$
      select min(<valid_to>)::text from <target> as dbt_internal_dest
      where not <is_current> and <valid_to> > greatest(<step_time> + interval '2 days', <valid_from>) and not exists (
        select from <target> as dbt_internal_source
        where <same_key> and dbt_internal_source.<valid_from> >= dbt_internal_dest.<valid_to>)
      $sql$, parts) into open_end;
    if open_end is not null then
      raise exception 'current rows of % end at %, which is not its dbt_valid_to_current', target, open_end
        using hint = 'Nothing was changed. Update those rows, or the config.';
    end if;
  end if;

  if hard_deletes <> 'ignore' then
    execute pg_temp.filled($sql$
      with closed as (
        update <target> as dbt_internal_dest set <valid_to> = greatest(<step_time>, <valid_from>)
        where <is_current> and <is_live>
          and not exists (select from sqlkiln_batch as dbt_internal_source where <same_key>)
        returning *)
      $sql$ || case hard_deletes when 'invalidate' then 'select' else $sql$
      insert into <target> (<source_columns>, <scd_id>, <updated_at>, <valid_from>, <valid_to>, <is_deleted>)
      select <source_columns>, md5(<scd_id> || '|' || <step_time>), <valid_to>, <valid_to>, <open_end>, 'True'
      from closed
      $sql$ end, parts);
  end if;

  execute pg_temp.filled($sql$
    create temp table sqlkiln_versions as
    select * from sqlkiln_batch as dbt_internal_source
    where not exists (
      select from <target> as dbt_internal_dest
      where <same_key> and <is_current> and <is_live> and (<changed>) is not true)
    $sql$, parts);

  -- A version whose own time would overlap an earlier one starts now. It never takes an earlier one's id.
  execute pg_temp.filled($sql$
    update sqlkiln_versions as version
    set <valid_from> = case when version.<valid_from> >= coalesce(history.latest, version.<valid_from>)
        then version.<valid_from> else greatest(<time_if_unknown>, history.latest) end,
      <scd_id> = case when history.id_is_taken then md5(version.<scd_id> || '|' || <step_time>)
        else version.<scd_id> end
    from (
      select dbt_internal_source.ctid as row_id,
        max(greatest(dbt_internal_dest.<valid_from>,
          case when not <is_current> then dbt_internal_dest.<valid_to> end)) as latest,
        bool_or(dbt_internal_dest.<scd_id> = dbt_internal_source.<scd_id>) as id_is_taken
      from sqlkiln_versions as dbt_internal_source join <target> as dbt_internal_dest on <same_key>
      group by 1) as history
    where version.ctid = history.row_id;

    update <target> as dbt_internal_dest set <valid_to> = dbt_internal_source.<valid_from>
    from sqlkiln_versions as dbt_internal_source where <same_key> and <is_current>
    $sql$, parts);
  call pg_temp.insert_rows(target::regclass, to_regclass('sqlkiln_versions'));
  drop table sqlkiln_versions;
end $$;

-- Its columns do not tell a snapshot from a table that selects them, so the note does. Only an owner can write one.
create or replace procedure pg_temp.mark_snapshot(target text) language plpgsql as $$
declare
  relation constant regclass := to_regclass(target);
begin
  if (select pg_has_role(relowner, 'usage') from pg_class where oid = relation) then
    call pg_temp.write_note(relation, coalesce(pg_temp.note_on(relation), '{}') || '{"snapshot": true}');
  end if;
end $$;
