with sales as (
    select sku as sold_sku, sum(bags) as bags, sum(net_amount) as net_amount
    from {{ ref('order_lines') }}
    where status <> 'cancelled'
    group by sku
)

select
    {{ bean_counter.columns_except(ref('stg_products'), ['updated_at']) }},
    coalesce(sales.bags, 0) as bags_sold,
    coalesce(sales.net_amount, 0) as net_amount
from {{ ref('stg_products') }} as products
left join sales on sales.sold_sku = products.sku
