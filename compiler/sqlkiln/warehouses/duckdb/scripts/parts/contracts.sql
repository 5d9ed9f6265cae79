{% macro check(plan, relation="sqlkiln_batch") %}
from sqlkiln_check_contract({{ plan.relation.sql | literal }}, {{ relation | literal }}, {
{% for column in plan.contract.columns %}
  {{ column.name | quote }}: null::{{ column.type }}{{ "," if not loop.last }}
{% endfor %}
});
{% endmacro %}

{% macro rule(constraint) %}
{% set columns = " (" ~ constraint.columns | join(", ") ~ ")" if constraint.columns else "" %}
{{ "constraint " ~ constraint.name ~ " " if constraint.name }}
{%- if constraint.type == "check" %}
check ({{ constraint.expression | operand if "--" in constraint.expression else constraint.expression }})
{%- elif constraint.type == "custom" %}
{{ constraint.expression }}
{%- elif constraint.type == "not_null" and columns %}
check ({{ constraint.columns | join(" is not null and ") }} is not null)
{%- else %}
{{ constraint.type | replace("_", " ") }}{{ " " ~ constraint.expression if constraint.expression }}{{ columns }}
{%- endif %}
{% endmacro %}

{% macro definition(contract, last_column="") %}
(
{% for column in contract.columns %}
  {{ column.name | quote }} {{ column.type }}
{%- for constraint in column.constraints if constraint.type != "foreign_key" %} {{ rule(constraint) }}{% endfor %}
{{- ",\n" if not loop.last }}
{%- endfor %}
{{- ",\n  " ~ last_column if last_column }}
{%- for constraint in contract.constraints if constraint.type != "foreign_key" %},
  {{ rule(constraint) }}
{%- endfor %}

)
{%- endmacro %}

{% macro foreign_key(relation, columns, expression) %}
{% set parent, parent_columns = expression | referenced %}
{% if not parent_columns %}
set variable sqlkiln_parent_key = (select list(name) from sqlkiln_describe({{ parent | literal }}) where key = 'PRI');
{% endif %}
select error({{ (relation.sql ~ " breaks its foreign key: " ~ parent ~ " has no row for ") | literal }} || concat_ws(', ', *columns(*)))
from (
  select {{ columns | join(", ") }} from {{ relation.sql }} where {{ columns | join(" is not null and ") }} is not null
  except
  select {{ parent_columns or "columns(getvariable('sqlkiln_parent_key'))" }} from {{ parent }}
);
{% endmacro %}

{# DuckDB can neither replace a table that a foreign key points to nor drop the key, so these are checked by a query. #}
{% macro foreign_keys(plan) %}
{% if plan.contract %}
{% for column in plan.contract.columns %}
{% for constraint in column.constraints if constraint.type == "foreign_key" %}
{{ foreign_key(plan.relation, [column.name | quote], constraint.expression) -}}
{% endfor %}
{% endfor %}
{% for constraint in plan.contract.constraints if constraint.type == "foreign_key" %}
{{ foreign_key(plan.relation, constraint.columns, constraint.expression) -}}
{% endfor %}
{% endif %}
{% endmacro %}
