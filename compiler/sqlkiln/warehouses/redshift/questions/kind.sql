select case when table_type = 'VIEW' then 'view' else 'table' end as kind
{% if relation.database %}
from svv_all_tables
where database_name = {{ relation.database | literal }} and schema_name = {{ relation.schema | literal }} and table_name = {{ relation.name | literal }}
{% else %}
from svv_tables
where table_schema = {{ relation.schema | literal }} and table_name = {{ relation.name | literal }}
{% endif %}
