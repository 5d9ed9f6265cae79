-- depends_on: {{ ref('raw_order_lines') }}
select
    order_id,
    line as line_number,
    sku,
    bags,
    {{ bean_counter.from_cents('price_cents') }} as unit_price
from {{ source('order_system', 'order_lines') }}
