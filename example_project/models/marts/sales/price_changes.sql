{{ config(materialized='view') }}

select
    sku,
    dbt_valid_from as changed_at,
    lag(list_price) over (partition by sku order by dbt_valid_from) as previous_price,
    list_price,
    dbt_valid_to is null as is_current
from {{ ref('price_list_history') }}
