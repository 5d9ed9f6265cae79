{% import "scripts/parts/contracts.sql" as contracts %}
{% import "scripts/parts/relations.sql" as relations %}
{% set view = namespace(select=plan.select) %}
{{ relations.save_settings(plan) -}}
{{ relations.opening(plan.pre_hooks + (plan.sql_header,)) -}}
{{ relations.drop_any("table", plan.relation) -}}
{% for name, expression in (plan.select | run_values_in).items() %}
{% set holder = relations.sibling(plan.relation, plan.relation.name ~ "__" ~ name) %}
{% set view.select = view.select | replace(expression, "enum_first(null::" ~ holder ~ ")") %}
-- A variable ends with the session, so a type of one value keeps it for the view's readers.
create or replace type {{ holder }} as enum (select {{ expression }});
{% endfor %}
create or replace view {{ plan.relation.sql }} as
{{ view.select | terminated }}
{% if plan.contract %}
{{ contracts.check(plan, plan.relation.sql) -}}
{% endif %}
{{ relations.comments(plan, "view") -}}
{{ relations.statements(plan.post_hooks) -}}
{{ relations.closing(plan) -}}
