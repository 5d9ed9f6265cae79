{% macro every_column(relation) %}
  {{ adapter.get_columns_in_relation(relation) | map(attribute='name') | join(', ') }}
{% endmacro %}
