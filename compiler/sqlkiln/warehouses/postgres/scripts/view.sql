{% import "scripts/parts.sql" as parts %}
{{ parts.opening(plan) }}
create view {{ (plan.relation | staging).sql }} as
{{ plan.select | terminated }}

{{ parts.check_contract(plan, plan.relation | staging | name_literal) -}}
{{ parts.publish(plan) -}}
{{ parts.closing(plan) }}
