{% from "scripts/parts/relations.sql" import guard %}
{{ guard(plan) }}
