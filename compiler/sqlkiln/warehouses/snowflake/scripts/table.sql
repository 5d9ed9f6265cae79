{% import "scripts/parts.sql" as parts %}
{{ parts.opening(plan) }}{{ parts.make_way(plan) }}
{{ parts.build_table(plan) }}
{{ parts.closing(plan) }}
