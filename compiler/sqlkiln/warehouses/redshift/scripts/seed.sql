{% import "scripts/parts.sql" as parts %}
{{ parts.opening(plan, plan.pre_hooks) -}}
create table {{ parts.staging(plan) }} (
{% for name, type in plan.columns %}
  {{ name | quote }} {{ type }}{{ "," if not loop.last }}
{% endfor %}
){{ parts.layout(plan) }};

{% for values in plan.rows | value_lists %}
insert into {{ parts.staging(plan) }} values
{{ values }};

{% endfor %}
{{ parts.publish(plan) -}}
{{ parts.closing(plan, plan.post_hooks) }}
