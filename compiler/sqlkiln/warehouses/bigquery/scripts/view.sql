{% import "scripts/parts/contracts.sql" as contracts %}
{% import "scripts/parts/relations.sql" as relations %}
{% import "scripts/parts/steps.sql" as steps %}
{% set kind = plan.template | replace("_", " ") %}
{% set create = "create or replace " ~ kind ~ " " ~ plan.relation.sql ~ relations.clauses(plan) ~ " as\n" %}
{% set select = plan.select | bound(plan.sql_header) %}
{% call steps.step(plan, kind) %}
{{ contracts.check(plan, contracts.subquery(plan.select)) -}}
begin {{ relations.find(plan.relation) -}}
{% call relations.replacing(plan, kind) %}
{% if select == plan.select %}
{{ create }}{{ select | terminated }}
{% else %}
execute immediate {{ (create ~ select) | dynamic }};
{% endif %}
{% endcall -%}
end;
{% endcall %}
