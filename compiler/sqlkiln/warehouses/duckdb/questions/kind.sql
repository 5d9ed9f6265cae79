select if(table_type = 'VIEW', 'view', 'table') as kind
from system.information_schema.tables
where lower(table_catalog) = lower({{ relation.database | literal if relation.database else 'current_database()' }})
  and lower(table_schema) = lower({{ relation.schema | literal }}) and lower(table_name) = lower({{ relation.name | literal }})
