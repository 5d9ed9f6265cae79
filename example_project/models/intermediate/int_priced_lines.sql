with lines as (
    select
        lines.order_id,
        lines.line_number,
        lines.sku,
        lines.bags,
        lines.bags * products.bag_grams as grams,
        lines.bags * lines.unit_price as gross_amount
    from {{ ref('stg_order_lines') }} as lines
    inner join {{ ref('stg_products') }} as products on products.sku = lines.sku
)

select
    *,
    case
        when grams >= {{ var('bulk_grams') }} then round(gross_amount * {{ var('bulk_discount_percent') }} * 0.01, 2)
        else 0
    end as discount
from lines
