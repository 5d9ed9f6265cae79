{% materialization parquet, default %}{% endmaterialization %}
{% macro create_view_as(relation, sql) %}{% endmacro %}
