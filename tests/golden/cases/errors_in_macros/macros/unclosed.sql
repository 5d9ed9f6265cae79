
{% macro open() %}
select 1
