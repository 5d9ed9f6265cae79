{% import "scripts/parts/contracts.sql" as contracts %}
{% import "scripts/parts/relations.sql" as relations %}
{% import "scripts/parts/steps.sql" as steps %}
{% call steps.step(plan) %}
{{ contracts.check(plan, contracts.subquery(plan.select)) -}}
begin {{ relations.find(plan.relation) -}}
{% call relations.replacing(plan) %}
{{ contracts.create_table(plan, "create or replace table", plan.select) -}}
{% endcall -%}
end;
{% endcall %}
