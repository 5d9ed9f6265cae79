select column_name as name,
  case data_type
    when 'NUMBER' then 'NUMBER(' || numeric_precision || ',' || numeric_scale || ')'
    when 'TEXT' then 'VARCHAR(' || coalesce(character_maximum_length, 16777216) || ')'
    else data_type
  end as type,
  ordinal_position as place
from {{ relation.database | quote }}.information_schema.columns
where table_schema = {{ relation.schema | literal }} and table_name = {{ relation.name | literal }}
order by place
