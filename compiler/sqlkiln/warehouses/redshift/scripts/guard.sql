{% from "scripts/parts.sql" import guard %}
{{ guard(plan) }}
