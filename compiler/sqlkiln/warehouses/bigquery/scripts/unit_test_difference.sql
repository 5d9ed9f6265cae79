{# There is no EXCEPT ALL, and arrays cannot be compared, so rows are counted by their JSON. #}
select if(sum(sqlkiln_side) > 0, 'unexpected', 'missing') as difference, sqlkiln_row
from (
  select sqlkiln_side, regexp_replace(to_json_string(sqlkiln_sides), r'^."sqlkiln_side":-?1,', '{') as sqlkiln_row
  from (
    select 1 as sqlkiln_side, {{ columns }} from {{ actual }}
    union all
    select -1 as sqlkiln_side, {{ columns }} from {{ expected }}) as sqlkiln_sides)
group by sqlkiln_row
having sum(sqlkiln_side) != 0
