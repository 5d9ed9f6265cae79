-- ref() names another model, so that one is built first.
select id, drink
from {{ ref('my_first_dbt_model') }}
where id = 1
