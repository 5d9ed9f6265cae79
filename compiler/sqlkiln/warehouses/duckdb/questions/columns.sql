select column_name as name, data_type as type, column_index as place
from duckdb_columns()
where lower(database_name) = lower({{ relation.database | literal if relation.database else 'current_database()' }})
  and lower(schema_name) = lower({{ relation.schema | literal }}) and lower(table_name) = lower({{ relation.name | literal }})
order by column_index
