select case table_type when 'VIEW' then 'view' when 'MATERIALIZED VIEW' then 'materialized_view' else 'table' end as kind
from {{ relation.database | quote }}.information_schema.tables
where table_schema = {{ relation.schema | literal }} and table_name = {{ relation.name | literal }}
