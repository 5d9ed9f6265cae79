set client_encoding = 'UTF8';
set standard_conforming_strings = on;
set default_transaction_isolation = 'read committed';
{% if plan.session.get("role") %}
set role {{ plan.session.role | stored_column | quote }};
{% endif %}
{% if plan.session.get("search_path") %}
set search_path = {{ plan.session.search_path }};
{% endif %}

{% set body %}

declare
  schemas constant text[] := array[{{ plan.schemas | map("last") | map("literal") | join(", ") }}]::text[];
  missing text;
begin
  for missing in select unnest(schemas) except select nspname from pg_namespace order by 1 loop
    begin
      execute format('create schema %I', missing);
    exception when duplicate_schema or unique_violation then
      null;  -- Another apply has just made it.
    end;
  end loop;

  perform set_config('sqlkiln.models', '{}', false);  -- Whatever runs the scripts lists them next.
  perform set_config('sqlkiln.invocation_id', gen_random_uuid()::text, false);
  perform set_config(
    'sqlkiln.run_started_at', to_char(now() at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS.US"+00:00"'), false);

  -- Readers queue behind a step that waits for a lock, so the wait has a limit.
  if current_setting('lock_timeout') = '0' then
    set lock_timeout = '10s';
  end if;
  -- The name tells this run's other connections from readers, which may well use the same client.
  if current_setting('application_name') in ('', 'psql') then
    set application_name = 'sqlkiln';
  elsif current_setting('application_name') not like 'sqlkiln%' then
    perform set_config('application_name', 'sqlkiln: ' || current_setting('application_name'), false);
  end if;
  begin
    set client_connection_check_interval = '1s';  -- Stop work, and free its locks, if the client dies.
  exception when invalid_parameter_value then
    null;  -- The server's platform cannot tell.
  end;
end
{% endset %}
do {{ body | dollar_quoted("setup") }};

-- The scripts call the helpers below. They live in pg_temp, so they end with the session.
{% for topic in [
  "catalog", "settings", "attachments", "restoring", "readers", "rows", "refill", "publish",
  "columns", "incremental", "snapshot", "configs", "checks",
] %}


{% include "scripts/helpers/" ~ topic ~ ".sql" %}

{% endfor %}
