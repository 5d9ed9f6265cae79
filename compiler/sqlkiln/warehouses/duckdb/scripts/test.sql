{% set is_error = ("failures " ~ plan.error_if) | operand if plan.error_if else "false" %}
{% set is_warning = ("failures " ~ plan.warn_if) | operand %}
select sqlkiln_verdict({{ ("test " ~ plan.name) | literal }}, message, {{ is_error }}, {{ is_warning }}) as status, message
{% if plan.fail_calc == "count(*)" %}
from (select count(*) as failures, count(*) || ' failing rows' as message from (
{{ plan.select }}
));
{% else %}
from (select failures, failures || ' failing rows' as message from (select coalesce((select {{ plan.fail_calc | operand }} from (
{{ plan.select }}
) as dbt_internal_test), 0) as failures));
{% endif %}
