{% macro dollars(cents) %}cast({{ cents }} / 100.0 as integer){% endmacro %}
