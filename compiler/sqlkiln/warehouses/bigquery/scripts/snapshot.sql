{% import "scripts/parts/batches.sql" as batches %}
{% import "scripts/parts/contracts.sql" as contracts %}
{% import "scripts/parts/relations.sql" as relations %}
{% import "scripts/parts/steps.sql" as steps %}
{% import "scripts/parts/strategies.sql" as strategies %}
{% import "scripts/parts/versions.sql" as versions %}
{% set keys, meta = plan.unique_key | expressions, plan.meta %}
{% set updated_at = plan.updated_at | embeddable if plan.updated_at else "sqlkiln_now" %}
{% call steps.step(plan) %}
begin
{{ relations.find(plan.relation) -}}
declare sqlkiln_now timestamp default current_timestamp();

create or replace temp table sqlkiln_batch as
select
  *,
  to_hex(md5(concat({% for part in keys + [updated_at] %}coalesce(cast({{ part }} as string), ''){{ ", '|', " if not loop.last }}{% endfor %}))) as {{ meta.dbt_scd_id }},
  {{ updated_at }} as {{ meta.dbt_updated_at }},
  {{ updated_at }} as {{ meta.dbt_valid_from }},
  coalesce(nullif({{ updated_at }}, {{ updated_at }}), {{ (plan.valid_to_current or "null") | embeddable }}) as {{ meta.dbt_valid_to }}
{%- if plan.hard_deletes == "new_record" %},
  'False' as {{ meta.dbt_is_deleted }}
{%- endif %}

from (
{{ plan.select }}
) as snapshot_query;

if exists (select 1 from sqlkiln_batch where {% for key in keys %}({{ key }}) is null{{ " or " if not loop.last }}{% endfor %}) then
  {{ relations.fail("The query of " ~ plan.relation.sql ~ " gives a NULL in its unique_key. Nothing was changed.") }}
end if;
{{ batches.refuse_duplicate_keys(plan.relation, keys) -}}
if sqlkiln_found is null then
{{ contracts.create_table(plan, "create table", "select * from sqlkiln_batch") -}}
elseif not {{ relations.is_table() }} then
  {{ relations.fail(plan.relation.sql ~ " is not a table, and a snapshot needs one. Drop it, or give the snapshot another name.") }}
else
begin
{{ versions.record(plan, keys) -}}
{{ strategies.describe(plan) -}}
end;
end if;
end;
{% endcall %}
