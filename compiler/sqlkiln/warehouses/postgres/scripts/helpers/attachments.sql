-- What is attached to a relation ------------------------------------------------------------------------------------

-- Each grant, comment, key, index, policy and so on, in an order in which they can be made. An item has:
--   key          equal for two items that do the same
--   make, drop   statements on `target`, which will be of the kind `target_kind`
--   early        true if post-hooks can make it again without harm, so it may be restored ahead of them
--   column_name  the column that it goes with, if any
--   fits         false if it means nothing on that kind of relation
create or replace function pg_temp.attachments(relation oid, target text, target_kind text) returns jsonb
language plpgsql stable set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  alter_it constant text := format('alter %s %s ', target_kind, target);
  on_table constant boolean := target_kind = 'table';
  same_kind constant boolean := target_kind = pg_temp.kind_of(relation);
begin
  return (
    with this as (select * from pg_class where oid = relation),
    columns as (select * from pg_attribute where attrelid = relation and attnum > 0 and not attisdropped),
    indexes as (
      select i.*, c.relname, pg_temp.name_of(c.oid) as full_name,
        substr(pg_get_indexdef(c.oid), length(format('CREATE %sINDEX %I ON %s%s ', case when indisunique then 'UNIQUE ' end,
          c.relname, case c.relkind when 'I' then 'ONLY ' end, pg_temp.name_of(relation))) + 1) as shape,
        concat(
          '; comment on index ' || pg_temp.name_of(c.oid) || ' is ' || quote_literal(obj_description(c.oid, 'pg_class')),
          case when indisclustered then format('; %s cluster on %I', alter_it, c.relname) end,
          case when indisreplident then format('; %s replica identity using index %I', alter_it, c.relname) end) as uses
      from pg_index i join pg_class c on c.oid = i.indexrelid
      where indrelid = relation and indisvalid),
    items (rank, kind, name, column_name, definition, make, drop, fits, catalog, id) as (
      select 1, 'grant', concat(privilege_type, ' to ', grantee_name), attname, concat_ws(' ', privilege, grantee_name, is_grantable),
        format('grant %s on %s to %s%s', privilege, target, grantee_name, case when is_grantable then ' with grant option' end),
        format('revoke %s on %s from %s', privilege, target, grantee_name), true, null::regclass, null::oid
      from (select null::name, relacl from this union all select attname, attacl from columns) as acl (attname, entries),
        aclexplode(entries),
        concat(privilege_type, ' (' || quote_ident(attname) || ')') as privilege,
        coalesce(nullif(grantee, 0)::regrole::text, 'public') as grantee_name
      where grantee <> (select relowner from this)
      union all
      select 1, 'comment', attname, attname, concat(attname, ' ', description),
        format('comment on %s is %L', subject, description), format('comment on %s is null', subject), true, null, null
      from pg_description left join columns on attnum = objsubid,
        coalesce('column ' || target || '.' || quote_ident(attname), target_kind || ' ' || target) as subject
      where classoid = 'pg_class'::regclass and objoid = relation
      union all
      select 1, 'option', option_name, null, option_name || '=' || option_value,
        format('%s set (%s = %L)', alter_it, option_name, option_value), format('%s reset (%s)', alter_it, option_name),
        same_kind, null, null
      from this, pg_options_to_table(reloptions)
      union all
      select 1, 'statistics target', attname, attname, attname || ' ' || attstattarget,
        format('%s alter %I set statistics %s', alter_it, attname, attstattarget),
        format('%s alter %I set statistics -1', alter_it, attname), target_kind <> 'view', null, null
      from columns where attstattarget >= 0
      union all
      select 2, 'tablespace', '', null, spcname, format('%s set tablespace %I', alter_it, spcname), null, same_kind, null, null
      from this join pg_tablespace t on t.oid = reltablespace
      union all
      select 2, 'not null', attname, attname, attname, format('%s alter %I set not null', alter_it, attname),
        format('%s alter %I drop not null', alter_it, attname), on_table, null, null
      from columns where attnotnull
      union all
      select 2, 'default', attname, attname, attname || ' ' || pg_get_expr(adbin, adrelid),
        format('%s alter %I set default %s', alter_it, attname, pg_get_expr(adbin, adrelid)),
        format('%s alter %I drop default', alter_it, attname), same_kind, null, null
      from pg_attrdef join columns on (attrelid, attnum) = (adrelid, adnum)
      where adrelid = relation and attgenerated = '' and pg_get_serial_sequence(pg_temp.name_of(relation), attname) is null
      union all
      select case contype when 'f' then 5 else 3 end, case contype when 'p' then 'primary key' else 'constraint' end,
        conname, null, pg_get_constraintdef(c.oid),
        format('%s add constraint %I %s%s', alter_it, conname, pg_get_constraintdef(c.oid), uses),
        format('%s drop constraint %I', alter_it, conname), on_table, 'pg_constraint', c.oid
      from pg_constraint c left join indexes on indexrelid = conindid and contype <> 'f'
      where conrelid = relation and contype in ('c', 'f', 'p', 'u', 'x') and conislocal
      union all
      select 4, 'index', relname, null, concat(case when indisunique then 'unique ' end, shape),
        format('create %sindex %I on %s %s%s', case when indisunique then 'unique ' end, relname, target, shape, uses),
        'drop index ' || full_name, target_kind <> 'view', null, indexrelid
      from indexes
      where not exists (select from pg_constraint where conrelid = relation and conindid = indexrelid and contype <> 'f')
      union all
      select 6, 'foreign key', format('%I of %s', conname, pg_temp.name_of(conrelid)), null,
        pg_temp.name_of(conrelid) || ' ' || pg_get_constraintdef(oid),
        format('alter table %s add constraint %I %s', pg_temp.name_of(conrelid), conname, pg_get_constraintdef(oid)),
        format('alter table %s drop constraint %I', pg_temp.name_of(conrelid), conname), true, 'pg_constraint', oid
      from pg_constraint
      where confrelid = relation and conrelid <> relation and conparentid = 0 and oid in (
        select objid from pg_depend where refclassid = 'pg_class'::regclass and refobjid = relation)
      union all
      select 7, 'statistics', stxname, null, pg_get_statisticsobjdef_columns(oid),
        format('%s; alter statistics %s.%I owner to %s', pg_get_statisticsobjdef(oid), stxnamespace::regnamespace, stxname, stxowner::regrole),
        format('drop statistics %s.%I', stxnamespace::regnamespace, stxname), target_kind <> 'view', 'pg_statistic_ext', oid
      from pg_statistic_ext where stxrelid = relation
      union all
      select 7, 'replica identity', '', null, setting, alter_it || 'replica identity ' || setting,
        alter_it || 'replica identity default', on_table, null, null
      from this join (values ('f', 'full'), ('n', 'nothing')) as identities (code, setting) on code = relreplident::text
      where relkind = 'r'
      union all
      select 7, 'trigger', tgname, null, pg_get_triggerdef(oid),
        concat(pg_get_triggerdef(oid), '; ' || alter_it || case tgenabled when 'D' then 'disable'
          when 'R' then 'enable replica' when 'A' then 'enable always' end || ' trigger ' || quote_ident(tgname)),
        format('drop trigger %I on %s', tgname, target), true, 'pg_trigger', oid
      from pg_trigger where tgrelid = relation and not tgisinternal and tgparentid = 0
      union all
      select 7, 'rule', rulename, null, pg_get_ruledef(oid),
        concat(pg_get_ruledef(oid), case ev_enabled when 'D' then format('%s disable rule %I', alter_it, rulename) end),
        format('drop rule %I on %s', rulename, target), true, 'pg_rewrite', oid
      from pg_rewrite where ev_class = relation and rulename <> '_RETURN'
      union all
      select 7, 'policy', polname, null, polname || rule, format('create policy %I on %s %s', polname, target, rule),
        format('drop policy %I on %s', polname, target), true, 'pg_policy', oid
      from pg_policy, concat(
        case when not polpermissive then ' as restrictive' end,
        ' for ', case polcmd when 'r' then 'select' when 'a' then 'insert' when 'w' then 'update' when 'd' then 'delete' else 'all' end,
        ' to ', (select string_agg(coalesce(nullif(role, 0)::regrole::text, 'public'), ', ') from unnest(polroles) as role),
        ' using (' || pg_get_expr(polqual, polrelid) || ')',
        ' with check (' || pg_get_expr(polwithcheck, polrelid) || ')') as rule
      where polrelid = relation
      union all
      select 8, 'row security', '', null, '', format('alter table %s enable row level security', target),
        format('alter table %s disable row level security', target), true, null, null
      from this where relrowsecurity
      union all
      select 8, 'forced row security', '', null, '', format('alter table %s force row level security', target),
        format('alter table %s no force row level security', target), true, null, null
      from this where relforcerowsecurity)
    select coalesce(jsonb_agg(jsonb_build_object(
      'key', pg_temp.attachment_key(kind, definition), 'kind', kind, 'name', name, 'column_name', column_name,
      'definition', definition, 'make', make, 'drop', drop, 'early', rank = 1, 'fits', fits,
      'comment', (
        select format('comment on %s %s is %L', replace(replace(o.type, 'table ', ''), ' object', ''), o.identity, description)
        from pg_description, pg_identify_object(catalog, id, 0) as o where (objoid, classoid) = (id, catalog)),
      'index', (select jsonb_build_object('unique', indisunique, 'shape', shape, 'uses', uses) from indexes where kind = 'index' and indexrelid = id),
      'of_model', case when kind = 'foreign key' then (
        select pg_temp.is_model(conrelid)
          and pg_temp.note_on(conrelid) -> 'made' ? pg_temp.attachment_key('constraint', pg_get_constraintdef(oid))
        from pg_constraint where oid = id) end
    ) order by rank, id, name), '[]')
    from items);
end $$;

create or replace function pg_temp.attachment_key(kind text, definition text) returns text language sql immutable as $$
  select left(encode(sha256(convert_to(kind || ' ' || replace(definition, ' NOT VALID', ''), 'UTF8')), 'hex'), 10)
$$;

create or replace function pg_temp.attachments(relation oid) returns jsonb language plpgsql stable as $$
begin
  return pg_temp.attachments(relation, pg_temp.name_of(relation), pg_temp.kind_of(relation));
end $$;

-- Whether the relation's last build made this item, so that it is for the next build to make again or leave out.
-- dbt leaves no note, but it names the indexes of its `indexes` config with a hash.
create or replace function pg_temp.is_made(item jsonb, note jsonb) returns boolean language sql immutable as $$
  select coalesce(note -> 'made' ? (item ->> 'key'), item ->> 'kind' = 'index' and item ->> 'name' ~ '^[0-9a-f]{32}$')
$$;

-- Makes an index like `item` on another relation, and gives its name.
create or replace function pg_temp.copy_index(item jsonb, relation regclass) returns text language plpgsql as $$
declare
  name constant text := format('sqlkiln_new_%s_%s', relation::oid, item ->> 'key');
begin
  execute format('create %s index %s on %s %s',
    case when item @> '{"index": {"unique": true}}' then 'unique' end, name, relation, item #>> '{index, shape}');
  return (select relnamespace::regnamespace || '.' || name from pg_class where oid = relation);
end $$;

create or replace procedure pg_temp.change_attachment(target text, item jsonb, action text) language plpgsql as $$
begin
  execute concat(item ->> action, case action when 'make' then '; ' || (item ->> 'comment') end);
exception when syntax_error_or_access_rule_violation or integrity_constraint_violation or data_exception
    or feature_not_supported or object_not_in_prerequisite_state or dependent_objects_still_exist then
  if action = 'make' and item @> '{"of_model": true}' then
    -- The other model's rows follow in its own step, which checks the key in full.
    begin
      execute replace(item ->> 'make', ' NOT VALID', '') || ' not valid';
    exception when syntax_error_or_access_rule_violation or object_not_in_prerequisite_state then
      raise warning 'the foreign key % no longer fits %, and is dropped: %', item ->> 'name', target, sqlerrm;
    end;
  else
    raise exception 'cannot replace % and keep its %: %', target, trim(concat(item ->> 'kind', ' ', item ->> 'name')), sqlerrm
      using errcode = 'dependent_objects_still_exist', detail = item ->> 'make',
        hint = 'Nothing was changed. Change the model, or drop that object, and apply again.';
  end if;
end $$;

-- Makes those of `items` that the relation has no equal of, and that still have their column.
create or replace procedure pg_temp.restore_attachments(relation oid, items jsonb) language plpgsql as $$
declare
  present jsonb;
  item jsonb;
begin
  for item in select * from jsonb_array_elements(items) where value @> '{"fits": true}' loop
    present := coalesce(present, pg_temp.attachments(relation));
    continue when item ->> 'column_name' not in (select name from pg_temp.columns_of(relation)) and item ->> 'column_name' is not null;
    continue when exists (
      select from jsonb_array_elements(present) as other
      where other -> 'key' = item -> 'key'
        or other -> 'kind' = item -> 'kind' and item ->> 'kind' <> 'grant'
          and (other -> 'name' = item -> 'name' or item ->> 'kind' = 'primary key'));
    call pg_temp.change_attachment(pg_temp.name_of(relation), item, 'make');
  end loop;
end $$;
