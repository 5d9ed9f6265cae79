{% macro columns_except(relation, unwanted) -%}
    {%- for column in adapter.get_columns_in_relation(relation) if column.name not in unwanted -%}
        {{ column.name }}{{ ",\n    " if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
