{% set begin = "begin;" %}
{% set commit = "set variable sqlkiln_ok = true; commit;" %}

{% macro opening(release) %}
{# A transaction writes to one database, and a setup that attaches others may create schemas in each. #}
{% set is_wrapped = release.atomic or "\nattach " not in "\n" ~ release.setup.sql %}
-- A client may carry on after an error. The DuckDB CLI drops only the rest of a line, so each commit shares its line
-- with a statement that fails in an aborted transaction. In any other client, this count falls behind.
create or replace temporary table sqlkiln_progress (step integer);

{% if is_wrapped %}
{{ begin }}
{% endif %}
{{ release.setup.sql }}
insert into sqlkiln_progress values (0);
{%- if is_wrapped and not release.atomic +%}
{{ commit }}
{%- endif %}
{%- endmacro %}

{% macro reach(step) %}
insert into sqlkiln_progress select if(count(*) = {{ step }}, {{ step }}, error('stopped: an earlier step failed')) from sqlkiln_progress;
{%- endmacro %}
