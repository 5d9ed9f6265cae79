{% macro dollars(cents) %}cast({{ cents }} / 1000.0 as numeric(12, 2)){% endmacro %}
