{# Without sizes, since macros put these types into casts. A wildcard has the columns of its newest table. #}
select column_name as name, regexp_replace(data_type, r'\([0-9, ]+\)| NOT NULL', '') as type, ordinal_position as place
from {{ relation | catalog("COLUMNS") }}
{% if relation.name.endswith("*") %}
where is_hidden = 'NO' and table_name = (
  select table_name from {{ relation | catalog("TABLES") }}
  where starts_with(table_name, {{ relation.name[:-1] | literal }}) order by creation_time desc, table_name desc limit 1)
{% else %}
where is_hidden = 'NO' and table_name = {{ relation.name | literal }}
{% endif %}
order by place
