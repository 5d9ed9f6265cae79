{% macro is_older(age) -%}
{{ "coalesce(age_seconds > %d, true)" % (age[0] * {"minute": 60, "hour": 3600, "day": 86400}[age[1]]) if age else "false" }}
{%- endmacro %}
create temp table sqlkiln_result as
select coalesce('the newest row was loaded at ' || cast(loaded_at as varchar), 'it has no rows') as finding,
  {{ is_older(plan.warn_after) }} as is_warning, {{ is_older(plan.error_after) }} as is_error
from (
  select loaded_at, extract(epoch from cast(sysdate as timestamptz)) - extract(epoch from loaded_at) as age_seconds
  from (select (
{{ plan.select }}
  ) as loaded_at) as newest
) as aged;
call sqlkiln_verdict({{ ("freshness of " ~ plan.name) | literal }}, '', '');
