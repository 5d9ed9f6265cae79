{% set begin = "begin;" %}

{% macro opening(release) %}
-- A client may carry on after an error. This count then falls behind, and every later step fails.
create or replace temporary table sqlkiln_progress as select 0 as step;

{% if release.atomic %}
{{ begin }}
{% endif %}
{{ release.setup.sql }}
{%- endmacro %}

{% macro reach(step) %}
update sqlkiln_progress set step = if(step = {{ step - 1 }}, {{ step }}, error('stopped: an earlier step failed'));
{%- endmacro %}
