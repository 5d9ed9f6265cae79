{% macro dollars(cents) %}cast({{ cents }} / 100.0 as numeric(12, 2)){% endmacro %}
