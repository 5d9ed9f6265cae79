{% set count = "coalesce(cast(failures as string), '0'), ' failing rows'" %}
{% set warns = "failures " ~ plan.warn_if | embeddable %}
select
  case
{% if plan.error_if is not none %}
    when failures {{ plan.error_if | embeddable }} then error(concat({{ ("test " ~ plan.name ~ " failed: ") | literal }}, {{ count }}))
{% endif %}
    when {{ warns }} then 'warn' else 'pass' end as status,
  if({{ warns }}, concat({{ ("test " ~ plan.name ~ " warned: ") | literal }}, {{ count }}), {{ ("test " ~ plan.name ~ " passed") | literal }}) as message
from (select {{ plan.fail_calc | embeddable }} as failures from (
{{ plan.select }}
) as dbt_internal_test);
