{# How each incremental strategy writes the batch to the table. #}

{% macro append(plan) %}
insert into {{ plan.relation.sql }} by name from sqlkiln_shared('sqlkiln_batch');
{% endmacro %}

{% macro delete_and_insert(plan) %}
{% set alias = plan.predicates | target_alias %}
delete from {{ plan.relation.sql }}{{ " as " ~ alias if alias }}
where exists (
  from (select {% for key in plan.unique_key %}{{ key | operand }} as sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %} from sqlkiln_shared('sqlkiln_batch'))
  where {% for key in plan.unique_key %}sqlkiln_key_{{ loop.index }} is not distinct from {{ key | operand }}{{ "\n    and " if not loop.last }}{% endfor %}

){% for predicate in plan.predicates %} and {{ predicate | operand }}{% endfor %};
{{ append(plan) -}}
{% endmacro %}

{% macro same_key(plan, source) %}
{% for key in plan.unique_key | split %}
{{ key | of_row(source) }} is not distinct from {{ key | of_row("DBT_INTERNAL_DEST") }}{{ "\n  and " if not loop.last }}
{%- endfor %}
{% endmacro %}

{% macro matches(plan) %}
{{ same_key(plan, "DBT_INTERNAL_SOURCE") }}{% for predicate in plan.predicates %}{{ "\n  and " ~ predicate | operand }}{% endfor %}
{% endmacro %}

{% macro merge(plan) %}
{% set keys = plan.unique_key | split | map("operand") | join(", ") %}
select error(concat({{ ("the query of " ~ plan.relation.sql ~ " gives a duplicate unique_key: ") | literal }}, row({{ keys }})::varchar))
from sqlkiln_batch
where getvariable('sqlkiln_is_incremental')
group by {{ keys }}
having count(*) > 1;

merge into {{ plan.relation.sql }} as DBT_INTERNAL_DEST
using (from sqlkiln_shared('sqlkiln_batch')) as DBT_INTERNAL_SOURCE
on {{ matches(plan) }}
{% if plan.merge_update_columns %}
when matched then update set
{% for column in plan.merge_update_columns %}
  {{ column }} = DBT_INTERNAL_SOURCE.{{ column }}{{ "," if not loop.last }}
{% endfor %}
{% elif not plan.merge_exclude_columns %}
when matched then update by name
{% endif %}
when not matched then insert by name;
{% if plan.merge_exclude_columns and not plan.merge_update_columns %}
{# The key's columns stay, to match on. #}
{% set excluded = plan.merge_exclude_columns | map("stored_column") | map("lower") | reject("in", plan.unique_key | names_in) %}

merge into {{ plan.relation.sql }} as DBT_INTERNAL_DEST
using (
  select columns(lambda name: not list_contains([{{ excluded | map("literal") | join(", ") }}], lower(name)))
  from sqlkiln_shared('sqlkiln_batch')
) as updates
on {{ same_key(plan, "updates") }}
{% if plan.predicates %}
  and exists (from sqlkiln_shared('sqlkiln_batch') as DBT_INTERNAL_SOURCE where {{ matches(plan) }})
{% endif %}
when matched then update by name;
{% endif %}
{% endmacro %}
