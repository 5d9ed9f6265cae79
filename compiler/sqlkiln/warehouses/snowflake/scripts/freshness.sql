{% from "scripts/parts.sql" import failure %}
{% macro is_older(age) %}{{ "coalesce(newest < dateadd(%s, -%d, sysdate()), true)" % (age[1], age[0]) if age else "false" }}{% endmacro %}
{% macro finding(verb) %}{{ ("freshness of " ~ plan.name ~ " " ~ verb ~ ": ") | literal }} || finding{% endmacro %}
select
  case when {{ failure("iff(fails, " ~ finding("failed") ~ ", null)") }} = 1 then 'error' when warns then 'warn' else 'pass' end as status,
  iff(warns, {{ finding("warned") }}, {{ finding("passed") }}) as message
from (
  select
    {{ is_older(plan.warn_after) }} as warns,
    {{ is_older(plan.error_after) }} as fails,
    coalesce('the newest row was loaded at ' || to_char(newest, 'YYYY-MM-DD HH24:MI:SS') || ' UTC', 'it has no rows') as finding
  {# The epoch of a time with no zone reads it as UTC, whatever the session's zone. #}
  from (select to_timestamp_ntz(date_part(epoch_second, (
{{ plan.select }}
  ))) as newest) as loaded
) as outcome;
