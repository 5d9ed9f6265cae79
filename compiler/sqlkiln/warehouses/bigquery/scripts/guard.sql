{% from "scripts/parts/steps.sql" import guard %}
{{ guard(plan) }}
