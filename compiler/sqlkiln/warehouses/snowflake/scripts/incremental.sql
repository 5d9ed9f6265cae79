{% import "scripts/parts.sql" as parts %}
{% set table, name = plan.relation.sql, plan.relation.sql | literal %}
{% set keys = plan.unique_key | expressions %}
{% set predicates = plan.predicates | map("operand") | list %}

{% macro column_list(names) -%}
{{ names | expressions | map("stored_column") | map("quote") | join(",") | literal }}
{%- endmacro %}

{% set matches %}
{% for key in keys %}DBT_INTERNAL_SOURCE.{{ key | embeddable }} is not distinct from DBT_INTERNAL_DEST.{{ key | embeddable }}{{ "\n  and " if not loop.last }}{% endfor %}
{% for predicate in predicates %}{{ "\n  and " ~ predicate }}{% endfor %}
{% endset %}

{% if plan.incremental_pre_hooks is not none or plan.incremental_post_hooks is not none %}
set sqlkiln_table_existed = {{ parts.table_exists(plan.relation) }};
{% endif %}
{{ parts.opening(plan, plan.incremental_pre_hooks) }}{{ parts.make_way(plan, replaces=false) }}
{% filter block %}
begin
if (not $sqlkiln_in_place) then

{{ parts.build_table(plan, replaces=false) }}
else

{% for check in plan.incremental_guards %}
{{ parts.guard(check) }}
{% endfor %}
{{ parts.batch(plan, plan.incremental_select) -}}
{{ parts.refuse_duplicate_keys(plan, keys | map("operand") | list) if plan.strategy == "merge" -}}
call sqlkiln_match_columns({{ name }}, '{{ plan.on_schema_change }}');
{% if plan.strategy == "merge" %}
call sqlkiln_merge_batch({{ name }},
  {{ matches | code_literal }},
  {{ column_list(plan.merge_update_columns) }}, {{ column_list(plan.merge_exclude_columns) }});
{% elif plan.strategy == "delete+insert" %}
{% call parts.in_transaction() %}
  delete from {{ table }}{{ " as DBT_INTERNAL_DEST" if "dbt_internal_dest." in predicates | join | lower }}
  using (select distinct {% for key in keys %}{{ key | operand }} as sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %} from sqlkiln_batch) as batch_keys
  where {% for key in keys %}{{ key | operand }} is not distinct from sqlkiln_key_{{ loop.index }}{{ "\n    and " if not loop.last }}{% endfor %}
  {%- for predicate in predicates %}{{ "\n    and " ~ predicate }}{% endfor %};
  call sqlkiln_insert_batch('insert', {{ name }});
{% endcall %}
{% else %}
call sqlkiln_insert_batch('{{ "insert overwrite" if plan.strategy == "insert_overwrite" else "insert" }}', {{ name }});
{% endif %}
{% if plan.on_schema_change == "sync_all_columns" %}
call sqlkiln_drop_lost_columns({{ name }});
{% endif %}

end if;
end;
{% endfilter %}


{{ parts.closing(plan, later_post_hooks=plan.incremental_post_hooks) }}
