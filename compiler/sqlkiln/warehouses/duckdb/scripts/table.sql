{% import "scripts/parts/contracts.sql" as contracts %}
{% import "scripts/parts/relations.sql" as relations %}
{{ relations.save_settings(plan) -}}
{{ relations.opening(plan.pre_hooks + (plan.sql_header,)) -}}
{{ relations.drop_any("view", plan.relation) -}}
{% if plan.contract %}
create temp table sqlkiln_batch as
{{ plan.select | terminated }}

{{ contracts.check(plan) -}}
create or replace table {{ plan.relation.sql }} {{ contracts.definition(plan.contract) }};
insert into {{ plan.relation.sql }} by name from sqlkiln_batch;
drop table sqlkiln_batch;
{{ contracts.foreign_keys(plan) -}}
{% else %}
create or replace table {{ plan.relation.sql }} as
{{ plan.select | terminated }}
{% endif %}
{{ relations.indexes(plan) -}}
{{ relations.comments(plan, "table") -}}
{{ relations.statements(plan.post_hooks) -}}
{{ relations.closing(plan) -}}
