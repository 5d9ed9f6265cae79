{% macro dollars(cents) %}cast({{ cents }} / 10.0 as numeric(12, 2)){% endmacro %}
