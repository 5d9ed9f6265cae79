{% macro tidy(relation) %}analyze {{ relation }}{% endmacro %}
