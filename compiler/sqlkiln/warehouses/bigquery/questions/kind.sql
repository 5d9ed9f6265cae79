select case table_type when 'VIEW' then 'view' when 'MATERIALIZED VIEW' then 'materialized_view' else 'table' end as kind
from {{ relation | catalog("TABLES") }}
where table_name = {{ relation.name | literal }}
