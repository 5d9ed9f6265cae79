{% import "scripts/parts.sql" as parts %}
{% set on_change = plan.options.get("on_configuration_change") %}
{{ parts.opening(plan) }}
create materialized view {{ (plan.relation | staging).sql }} as
{{ plan.select }}
with no data;

{{ parts.check_contract(plan, plan.relation | staging | name_literal) -}}
{{ parts.indexes(plan) -}}
{% if on_change and not plan.full_refresh %}
call pg_temp.hold_indexes({{ plan.relation | name_literal }}, {{ plan.relation | staging | name_literal }}, on_configuration_change => {{ on_change | literal }});
{% endif %}
{{ parts.publish(plan) -}}
{{ parts.closing(plan) }}
