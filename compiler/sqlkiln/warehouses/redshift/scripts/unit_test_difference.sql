{# Redshift has no EXCEPT ALL. With no columns named, no row is expected. #}
{% if columns == "*" %}
select 'unexpected' as difference, * from {{ actual }}
{% else %}
select case when sum(sqlkiln_side) > 0 then 'unexpected' else 'missing' end as difference, {{ columns }}
from (
  select 1 as sqlkiln_side, {{ columns }} from {{ actual }}
  union all
  select -1 as sqlkiln_side, {{ columns }} from {{ expected }}
) as both_sides
group by {{ columns }}
having sum(sqlkiln_side) <> 0
{% endif %}
