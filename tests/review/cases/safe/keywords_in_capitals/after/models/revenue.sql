{{ config(materialized='table', grants={'select': ['finance', 'sales']}) }}

SELECT
    c.name,
    SUM(o.amount) as total
from {{ ref('stg_orders') }} o
INNER JOIN {{ ref('stg_customers') }} as c on c.id = o.customer_id
group by 1
