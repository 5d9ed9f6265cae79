{% macro quoted(name) %}'"' || replace({{ name }}, '"', '""') || '"'{% endmacro %}
{% macro names() %}
  let prefix varchar := {{ quoted("database_name") }} || '.' || {{ quoted("schema_name") }} || '.';
  let target varchar := prefix || {{ quoted("target_name") }};
  let old varchar := prefix || {{ quoted("old_name") }};
  let other_kind varchar := iff(kind = 'view', 'table', 'view');
{%- endmacro %}
-- Replacing a relation ------------------------------------------------------------------------------------------------

-- OR REPLACE keeps the grants and drops the policies, which would lay protected rows and columns open.
create or replace temporary procedure sqlkiln_refuse_losing_policies(target varchar, kind varchar, kept varchar)
returns varchar language sql execute as caller as $$
begin
  let policies varchar := (
    select listagg(distinct policy_name, ', ')
    from table(information_schema.policy_references(ref_entity_name => :target, ref_entity_domain => :kind))
    where not contains(coalesce(:kept, ''), case
      when tag_name is not null then 'tags' when policy_kind = 'ROW_ACCESS_POLICY' then 'rows' else 'others' end));
  let subject varchar := 'replacing ' || target || ' would drop policies that its model does not attach';
  call sqlkiln_refuse(:subject, :policies);
exception when other then
  -- Not every edition has policies.
  if (not contains(lower(sqlerrm), 'unsupported feature')) then
    raise;
  end if;
end;
$$;

-- A table cannot replace a view, nor a view a table. The old one is set aside until the new one stands, and comes back
-- if its kind is wanted again. Sets sqlkiln_in_place to whether a relation of the wanted kind has the name.
-- kept_policies is NULL if the script will not replace such a relation.
create or replace temporary procedure sqlkiln_make_way(
  database_name varchar, schema_name varchar, target_name varchar, old_name varchar, kind varchar, kept_policies varchar)
returns varchar language sql execute as caller as $$
begin
{{ names() }}
  let catalog varchar := {{ quoted("database_name") }} || '.information_schema.tables';
  let found varchar := (
    select coalesce(listagg(iff(table_name = :target_name, 'current ', 'old ') || iff(table_type = 'VIEW', 'view', 'table'), ', '), '')
    from identifier(:catalog)
    where table_schema = :schema_name and table_name in (:target_name, :old_name) and table_type in ('VIEW', 'BASE TABLE'));
  let statement varchar := '';

  if (found = 'old ' || kind) then
    statement := 'alter ' || kind || ' ' || old || ' rename to ' || target;
    execute immediate :statement;
    found := 'current ' || kind;
  end if;
  if (contains(found, 'current ' || other_kind)) then
    let attached varchar := replace(kept_policies, 'copied-tags', '');  -- nothing is copied from the other kind
    call sqlkiln_refuse_losing_policies(:target, :other_kind, :attached);
    statement := 'alter ' || other_kind || ' ' || target || ' rename to ' || old;
    execute immediate :statement;
    found := 'old ' || other_kind;
  elseif (contains(found, 'current') and kept_policies is not null) then
    call sqlkiln_refuse_losing_policies(:target, :kind, :kept_policies);
  end if;

  statement := 'set (sqlkiln_in_place, sqlkiln_set_aside) = ('
    || iff(contains(found, 'current'), 'true', 'false') || ', ' || iff(contains(found, 'old ' || other_kind), 'true', 'false') || ')';
  execute immediate :statement;
end;
$$;

-- Those who could read what was set aside can read what took its name.
create or replace temporary procedure sqlkiln_drop_old(
  database_name varchar, schema_name varchar, target_name varchar, old_name varchar, kind varchar, copies_grants boolean)
returns varchar language sql execute as caller as $$
begin
  if (not $sqlkiln_set_aside) then
    return '';
  end if;
{{ names() }}
  let statements varchar := 'show grants on ' || other_kind || ' ' || old;
  execute immediate :statements;
  statements := (
    select listagg('grant ' || "privilege" || ' on ' || :kind || ' ' || :target || ' to role ' || {{ quoted('"grantee_name"') }}
      || iff("grant_option" = 'true', ' with grant option; ', '; '), '')
    from table(result_scan(last_query_id()))
    where :copies_grants and "granted_to" = 'ROLE' and "privilege" in ('SELECT', 'REFERENCES'));
  statements := coalesce(statements, '') || 'drop ' || other_kind || ' ' || old || ';';
  call sqlkiln_execute_all(:statements);
end;
$$;
