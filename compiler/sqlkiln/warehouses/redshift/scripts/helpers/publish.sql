-- Replacing a relation with one that was built under another name -----------------------------------------------------

-- Gives `fresh` the name, grants, comments and owner of the old relation, which stays as sqlkiln_old_<id> while a view
-- reads it. Then moves those views over.
create or replace procedure {{ home }}.sqlkiln_swap(
  in_schema varchar, in_name varchar, fresh_name varchar, attaches_policies boolean
) as $$
declare
  prefix varchar(300) := quote_ident(in_schema) || '.';
  target varchar(600) := quote_ident(in_schema) || '.' || quote_ident(in_name);
  saved_path varchar(65535) := current_setting('search_path');
  old_id bigint;
  fresh_id bigint;
  last_id bigint := 0;
  old_name varchar;
  old_owner varchar;
  note record;
  reader record;
  reader_name varchar(600);
  query_text varchar(65535);
  changes record;
begin
  call sqlkiln_find(in_schema, in_name, old_id);
  call sqlkiln_find(in_schema, fresh_name, fresh_id);
  if old_id is null then
    execute 'alter table ' || prefix || quote_ident(fresh_name) || ' rename to ' || quote_ident(in_name);
    return;
  end if;
  if not attaches_policies then
    call sqlkiln_refuse_policies(in_schema, in_name);
  end if;
  if has_table_privilege('svv_rls_attached_policy', 'select')
    and has_table_privilege('svv_attached_masking_policy', 'select') then
    call sqlkiln_repeat_grants(in_schema, in_name, 'grant', 'all', prefix || quote_ident(fresh_name));
  elsif exists (
    select 1 from pg_class was, pg_class fresh where was.oid = old_id and fresh.oid = fresh_id
      and coalesce(array_to_string(was.relacl, ','), '') <> coalesce(array_to_string(fresh.relacl, ','), '')
  ) then  -- Its readers might see what a policy had hidden.
    raise warning '% keeps only the grants of its config, since this user cannot see its policies (sys:secadmin can)', target;
  end if;
  for note in
    select d.description, coalesce(a.attname, '') as described from pg_description d
    left join pg_attribute a on a.attrelid = d.objoid and a.attnum = d.objsubid
    where d.objoid = old_id and d.classoid = 'pg_class'::regclass
  loop
    call sqlkiln_describe(in_schema, fresh_name, cast(note.described as varchar), note.description);
  end loop;
  select into old_owner pg_get_userbyid(relowner) from pg_class where oid = old_id;
  if old_owner <> current_user then
    execute 'alter table ' || prefix || quote_ident(fresh_name) || ' owner to ' || quote_ident(old_owner);
  end if;
  old_name := 'sqlkiln_old_' || old_id;
  execute 'alter table ' || target || ' rename to ' || old_name;
  execute 'alter table ' || prefix || quote_ident(fresh_name) || ' rename to ' || quote_ident(in_name);

  loop  -- A session has one cursor, and this procedure calls itself, so the readers are fetched one by one.
    select into reader c.oid as id, cast(n.nspname as varchar) as nspname, cast(c.relname as varchar) as relname, c.relkind,
      r.oid as rule_id, pg_get_userbyid(c.relowner) = old_owner
        and strpos(current_setting('sqlkiln.schemas'), '|' || n.nspname || '|') > 0 as is_model
    from pg_depend d
    join pg_rewrite r on r.oid = d.objid
    join pg_class c on c.oid = r.ev_class
    join pg_namespace n on n.oid = c.relnamespace
    where d.classid = 'pg_rewrite'::regclass and d.refobjid = old_id and c.oid > last_id
      and strpos(c.relname, 'sqlkiln_old_') <> 1
    order by c.oid limit 1;
    exit when not found;
    last_id := reader.id;
    reader_name := quote_ident(reader.nspname) || '.' || quote_ident(reader.relname);
    if last_id = fresh_id then
      raise exception '% cannot be a view of the relation that it replaces', target;
    end if;

    select into changes count(*) as differing, count(fresh.attname) as kept,
      count(case when fresh.atttypid = was.atttypid then 1 end) as resized
    from pg_depend d
    join pg_attribute was on was.attrelid = d.refobjid and was.attnum = d.refobjsubid
    left join pg_attribute fresh on fresh.attrelid = fresh_id and fresh.attname = was.attname
    where d.classid = 'pg_rewrite'::regclass and d.objid = reader.rule_id and d.refobjid = old_id
      and (fresh.attname is null or fresh.atttypid <> was.atttypid or fresh.atttypmod <> was.atttypmod);

    perform set_config('search_path', 'pg_catalog', false);  -- So that the text names every schema.
    query_text := replace(rtrim(pg_get_viewdef(last_id::oid), '; '), old_name, quote_ident(in_name));
    perform set_config('search_path', saved_path, false);

    if reader.relkind <> 'v' or query_text ilike 'create materialized view%' then
      raise exception '% cannot be replaced while the materialized view % reads it', target, reader_name;
    elsif changes.differing = 0 then
      execute 'create or replace view ' || reader_name || ' as ' || query_text;
    elsif reader.is_model and changes.resized < changes.differing then
      raise warning '% reads a column of % that has changed, and shows the old rows until it is built again', reader_name, target;
    elsif changes.kept < changes.differing then
      raise exception '% cannot be replaced: the view % reads a column that it would lose', target, reader_name;
    else  -- CREATE OR REPLACE VIEW cannot change a column's type or size.
      execute 'create view ' || quote_ident(reader.nspname) || '.sqlkiln_new_' || last_id || ' as ' || query_text;
      call sqlkiln_swap(reader.nspname, reader.relname, 'sqlkiln_new_' || last_id, false);
    end if;
  end loop;
end $$ language plpgsql;

-- Then drops each replaced relation that no view reads any longer.
create or replace procedure {{ home }}.sqlkiln_publish(
  in_schema varchar, in_name varchar, fresh_name varchar, attaches_policies boolean
) as $$
declare
  unread record;
begin
  call sqlkiln_swap(in_schema, in_name, fresh_name, attaches_policies);
  loop
    select into unread n.nspname, c.relname, c.relkind
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relname = 'sqlkiln_old_' || c.oid::bigint
      and (pg_get_userbyid(c.relowner) = current_user or exists (select 1 from pg_user where usename = current_user and usesuper))
      and not exists (
        select 1 from pg_depend d join pg_rewrite r on r.oid = d.objid
        where d.classid = 'pg_rewrite'::regclass and d.refobjid = c.oid and r.ev_class <> c.oid)
    limit 1;
    exit when not found;
    execute 'drop ' || case unread.relkind when 'v' then 'view' else 'table' end || ' if exists '
      || quote_ident(unread.nspname) || '.' || quote_ident(unread.relname);
  end loop;
end $$ language plpgsql;
