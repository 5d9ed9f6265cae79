{{ config(materialized='table', grants={'select': ['finance', 'sales']}) }}

select
    c.name as customer,
    sum(o.amount) as total
from {{ ref('stg_orders') }} as o
join {{ ref('stg_customers') }} as c on c.id = o.customer_id
group by 1
