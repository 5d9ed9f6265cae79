{% import "scripts/parts.sql" as parts %}
{{ parts.opening(plan, plan.pre_hooks) -}}
{{ parts.new_table(plan, plan.select) -}}
{{ parts.publish(plan) -}}
{{ parts.closing(plan, plan.post_hooks) }}
