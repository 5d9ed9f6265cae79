{% macro prune() %}delete from {{ this }} where total < 10{% endmacro %}
