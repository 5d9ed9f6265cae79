{% set begin = "begin;" %}
{% set commit = "commit;" %}

{% macro opening(release) %}
create temp table sqlkiln_progress (step integer);

{{ begin }}
{{ release.setup.sql }}
-- A client may carry on after an error. A step that was rolled back leaves this count behind, and the next step then
-- closes the session, which stops any client.
{% set home = release.setup.sql.rpartition(".sqlkiln_start_session();")[0].rpartition("\ncall ")[2] %}
create or replace procedure {{ home }}.sqlkiln_reach(wanted integer) as $$
declare
  reached bigint;
begin
  execute 'select count(*) from sqlkiln_progress' into reached;
  if reached <> wanted then
    raise warning 'stopped: an earlier step failed';
    perform pg_terminate_backend(pg_backend_pid());
    raise exception 'stopped: an earlier step failed';
  end if;
  execute 'insert into sqlkiln_progress values (' || wanted || ')';
end $$ language plpgsql;
call sqlkiln_reach(0);
{%- if not release.atomic +%}
{{ commit }}
{%- endif %}
{%- endmacro %}

{% macro reach(step) %}
call sqlkiln_reach({{ step }});
{%- endmacro %}
