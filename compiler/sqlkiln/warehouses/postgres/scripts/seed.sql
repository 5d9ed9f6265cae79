{% import "scripts/parts.sql" as parts %}
{{ parts.opening(plan) }}
{{ parts.create_table(plan) }} (
{% for name, type in plan.columns %}
  {{ name | quote }} {{ type }}{{ "," if not loop.last }}
{% endfor %}
);
{% for values in plan.rows | value_lists %}

insert into {{ (plan.relation | staging).sql }} values
{{ values }};
{% endfor %}

{{ parts.indexes(plan) -}}
{{ parts.publish(plan) -}}
{{ parts.closing(plan) }}
