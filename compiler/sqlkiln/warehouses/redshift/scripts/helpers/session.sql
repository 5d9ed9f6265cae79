-- The session ---------------------------------------------------------------------------------------------------------

create or replace procedure {{ home }}.sqlkiln_start_session() as $$
declare
  digits varchar := md5(cast(random() as varchar) || pg_backend_pid() || cast(sysdate as varchar));
begin
  perform set_config('search_path',
    current_setting('search_path') || ', ' || quote_ident(current_setting('sqlkiln.target_schema')), false);
  perform set_config('sqlkiln.query_group', current_setting('query_group'), false);
  perform set_config('sqlkiln.invocation_id', substring(digits, 1, 8) || '-' || substring(digits, 9, 4) || '-4'
    || substring(digits, 14, 3) || '-8' || substring(digits, 18, 3) || '-' || substring(digits, 21, 12), false);
  perform set_config('sqlkiln.run_started_at',
    to_char(cast(sysdate as timestamptz) at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS.US') || '+00:00', false);
end $$ language plpgsql;

-- IF NOT EXISTS would need the right to create schemas even where none is missing.
create or replace procedure {{ home }}.sqlkiln_create_schema(in_schema varchar) as $$
begin
  if not exists (select 1 from pg_namespace where nspname = in_schema) then
    execute 'create schema ' || quote_ident(in_schema);
  end if;
end $$ language plpgsql;

-- A view outlives the session, so it takes the run's values as constants.
create or replace procedure {{ home }}.sqlkiln_run_with_constants(ddl varchar(65535)) as $$
begin
  execute replace(replace(ddl,
    'current_setting(''sqlkiln.invocation_id'')',
    'cast(' || quote_literal(current_setting('sqlkiln.invocation_id')) || ' as varchar(36))'),
    'current_setting(''sqlkiln.run_started_at'')',
    'cast(' || quote_literal(current_setting('sqlkiln.run_started_at')) || ' as varchar(32))');
end $$ language plpgsql;
