{% macro prune() %}delete from {{ this }} where total < 1000{% endmacro %}
