select max({{ field }}) from {{ relation.sql }}
{% if condition %}
where {{ condition }}
{% endif %}
