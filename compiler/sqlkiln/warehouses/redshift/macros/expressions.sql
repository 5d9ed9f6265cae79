{% macro redshift__length(expression) %}len({{ expression }}){% endmacro %}

{# A boolean has no cast to text. #}
{% macro redshift__cast_bool_to_text(field) -%}
cast(case ({{ field }}) when true then 'true' when false then 'false' end as text)
{%- endmacro %}

{% macro redshift__split_part(string_text, delimiter_text, part_number) -%}
{%- if part_number is number and part_number < 0 -%}
{%- set delimiters = '(len(%s) - len(replace(%s, %s, \'\'))) / len(%s)' % (string_text, string_text, delimiter_text, delimiter_text) -%}
{%- set place = '%s + 2 - %s' % (delimiters, -part_number) -%}
case when {{ place }} < 1 then '' else split_part({{ string_text }}, {{ delimiter_text }}, greatest({{ place }}, 1)) end
{%- else -%}
split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }})
{%- endif -%}
{%- endmacro %}

{# With a limit, the values are joined by a control character, so that they may hold the delimiter. #}
{% macro redshift__listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) -%}
{%- set ordering = ' within group (' ~ order_by_clause ~ ')' if order_by_clause else '' -%}
{%- if limit_num -%}
replace(regexp_substr(listagg({{ measure }}, '\037'){{ ordering }}, '^[^\037]*(\037[^\037]*){0,{{ limit_num | int - 1 }}}'), '\037', {{ delimiter_text }})
{%- else -%}
listagg({{ measure }}, {{ delimiter_text }}){{ ordering }}
{%- endif -%}
{%- endmacro %}

{% macro redshift__array_construct(inputs=[], data_type=none) %}array({{ inputs | join(', ') }}){% endmacro %}
{% macro redshift__array_concat(array_1, array_2) %}array_concat({{ array_1 }}, {{ array_2 }}){% endmacro %}
{% macro redshift__array_append(array, new_element) %}array_concat({{ array }}, array({{ new_element }})){% endmacro %}
