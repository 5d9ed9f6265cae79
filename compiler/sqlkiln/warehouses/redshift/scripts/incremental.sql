{% import "scripts/parts.sql" as parts %}
{% set table = plan.relation.sql %}
{% set keys = plan.unique_key | operands %}
{% set predicates = plan.predicates | map("on_table", plan.relation) | list %}
{% set pre_hooks_differ, post_hooks_differ = plan.incremental_pre_hooks is not none, plan.incremental_post_hooks is not none %}

{% macro executed(hooks) %}
{% for hook in hooks %}
execute {{ hook | dollar_quoted("hook") }};
{% endfor %}
{% endmacro %}

{% macro same(stored, incoming, nulls_match) -%}
{{ "(%s = %s or %s is null and %s is null)" % (stored, incoming, stored, incoming) if nulls_match else stored ~ " = " ~ incoming }}
{%- endmacro %}

{% macro write(nulls_match) %}
{% set conditions = [] %}
{% for key in keys %}
{% set pair = (table ~ "." ~ key, "dbt_internal_source." ~ key) if plan.strategy == "merge" else (key, "sqlkiln_key_" ~ loop.index) %}
{% set _ = conditions.append(same(pair[0], pair[1], nulls_match)) %}
{% endfor %}
{% set matches = (conditions + predicates) | join("\n    and ") %}
{% if plan.strategy == "merge" %}
  call sqlkiln_merge_batch({{ table | literal }},
    {{ matches | dollar_quoted }},
    {{ parts.names(plan.merge_update_columns) }}, {{ parts.names(plan.merge_exclude_columns) }});
{% else %}
  delete from {{ table }}
  using (select distinct {% for key in keys %}{{ key }} as sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %} from sqlkiln_batch) as batch_keys
  where {{ matches }};
{% endif %}
{% endmacro %}

{% set body %}
declare
  sqlkiln_exists boolean;
begin
call sqlkiln_is_table({{ plan.relation | arguments }}, sqlkiln_exists);
if not sqlkiln_exists then

{{ executed(plan.pre_hooks) if pre_hooks_differ -}}
{{ parts.new_table(plan, plan.select) -}}
{{ parts.publish(plan) -}}
{{ executed(plan.post_hooks) if post_hooks_differ }}
else

{% for check in plan.incremental_guards %}
{{ parts.guard(check) -}}
{% endfor %}
{{ executed(plan.incremental_pre_hooks) if pre_hooks_differ -}}
{{ parts.batch(plan, plan.incremental_select) -}}
{% if plan.strategy == "merge" %}
{{ parts.refuse(table ~ ": the query gives duplicate rows for unique_key (" ~ keys | join(", ") ~ ")",
  "select 1 from sqlkiln_batch group by " ~ keys | join(", ") ~ " having count(*) > 1") -}}
{% endif %}
{{ parts.match_columns(plan, plan.on_schema_change) -}}
{% if keys %}
-- A null key matches a null key. Plain equality joins faster, so it serves whenever it can.
if exists (select 1 from sqlkiln_batch where {{ keys | join(" is null or ") }} is null) then
{{ write(nulls_match=true) -}}
else
{{ write(nulls_match=false) -}}
end if;
{% endif %}
{% if plan.strategy != "merge" %}
call sqlkiln_insert_batch({{ table | literal }});
{% endif %}
drop table sqlkiln_batch;
{{ executed(plan.incremental_post_hooks) if post_hooks_differ }}
end if;
end
{% endset %}
{{ parts.step(plan, body, () if pre_hooks_differ else plan.pre_hooks) -}}
{{ parts.closing(plan, () if post_hooks_differ else plan.post_hooks) }}
