select case c.relkind when 'v' then 'view' when 'm' then 'materialized_view' else 'table' end as kind
from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
where n.nspname = {{ relation.schema | literal }} and c.relname = {{ relation.name | literal }} and c.relkind in ('r', 'p', 'f', 'v', 'm')
