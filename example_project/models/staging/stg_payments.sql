-- depends_on: {{ ref('raw_payments') }}
select
    id as payment_id,
    order_id,
    paid_on,
    method as payment_method,
    {{ bean_counter.from_cents('amount_cents') }} as amount
from {{ source('order_system', 'payments') }}
