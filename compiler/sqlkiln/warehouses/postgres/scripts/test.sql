{% set failures = plan.fail_calc | embeddable %}
select status, message from pg_temp.test_result({{ plan.name | literal }}, (
select jsonb_build_object('failures', {{ failures }}, 'warn', {{ failures }} {{ plan.warn_if | embeddable }}
{%- if plan.error_if is not none %}, 'fail', {{ failures }} {{ plan.error_if | embeddable }}{% endif %}) from (
{{ plan.select }}
) as dbt_internal_test));
