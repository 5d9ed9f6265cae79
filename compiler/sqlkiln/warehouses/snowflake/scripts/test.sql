{% from "scripts/parts.sql" import failure %}
{% set failures = plan.fail_calc | embeddable %}
{% macro finding(verb) %}{{ ("test " ~ plan.name ~ " " ~ verb ~ ": ") | literal }} || coalesce(failures, 0) || ' failing rows'{% endmacro %}
select
  case{{ " when " ~ failure("iff(fails, " ~ finding("failed") ~ ", null)") ~ " = 1 then 'error'" if plan.error_if is not none }} when warns then 'warn' else 'pass' end as status,
  iff(warns, {{ finding("warned") }}, {{ ("test " ~ plan.name ~ " passed") | literal }}) as message
from (
select {{ failures }} as failures, {{ failures }} {{ plan.warn_if | embeddable }} as warns
{%- if plan.error_if is not none %}, {{ failures }} {{ plan.error_if | embeddable }} as fails{% endif %} from (
{{ plan.select }}
) as dbt_internal_test) as outcome;
