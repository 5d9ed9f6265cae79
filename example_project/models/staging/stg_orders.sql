-- depends_on: {{ ref('raw_orders') }}
select
    id as order_id,
    customer as customer_id,
    status,
    ordered_on,
    delivered_on,
    updated_at
from {{ source('order_system', 'orders') }}
