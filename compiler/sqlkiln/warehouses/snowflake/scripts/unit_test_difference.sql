{# There is no EXCEPT ALL, so each row is compared together with its count. #}
{% macro counted(table) %}(select {{ columns }}, count(*) as sqlkiln_copies from {{ table }} group by all){% endmacro %}
select 'unexpected' as difference, * from ({{ counted(actual) }} except {{ counted(expected) }}) as extra
union all
select 'missing' as difference, * from ({{ counted(expected) }} except {{ counted(actual) }}) as lacking
