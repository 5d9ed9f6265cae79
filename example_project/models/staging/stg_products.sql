-- depends_on: {{ ref('raw_products') }}
select
    sku,
    name as coffee_name,
    origin,
    roast as roast_level,
    bag_grams,
    {{ bean_counter.from_cents('price_cents') }} as list_price,
    updated_at
from {{ source('order_system', 'products') }}
