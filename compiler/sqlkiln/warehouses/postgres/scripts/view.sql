{% import "scripts/parts.sql" as parts %}
{{ parts.opening(plan) }}
create view {{ (plan.relation | staging).sql }} as
{{ plan.select | terminated }}

{% if "current_setting('sqlkiln." in plan.select %}
call pg_temp.keep_run_values({{ plan.relation | staging | name_literal }});
{% endif %}
{{ parts.check_contract(plan, plan.relation | staging | name_literal) -}}
{{ parts.publish(plan) -}}
{{ parts.closing(plan) }}
