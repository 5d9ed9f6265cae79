{% set begin = "begin isolation level read committed;" %}
{% set commit = "commit;" %}

{% macro opening(release) %}
set client_encoding = 'UTF8';
set application_name = 'sqlkiln';

-- psql carries on after an error and exits 0, unless it is told otherwise. A step that was rolled back leaves this
-- count behind, and the next step then closes the session, which stops any client.
create or replace procedure pg_temp.sqlkiln_reach(step integer) language plpgsql as $$
begin
  if current_setting('sqlkiln.step', true) is distinct from (step - 1)::text then
    raise warning 'stopped: an earlier step failed';
    reset role;
    perform pg_terminate_backend(pg_backend_pid());
    raise 'stopped: an earlier step failed';
  end if;
  perform set_config('sqlkiln.step', step::text, false);
end $$;
grant execute on procedure pg_temp.sqlkiln_reach to public;
set sqlkiln.step = '';

{{ begin }}
set sqlkiln.step = 0;
{{ release.setup.sql }}
{%- if not release.atomic +%}
commit;
{%- endif %}
{%- endmacro %}

{% macro reach(step) %}
call pg_temp.sqlkiln_reach({{ step }});
{%- endmacro %}
