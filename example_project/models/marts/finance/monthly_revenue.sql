{{ config(alias='revenue_by_month') }}

select
    cast({{ dbt.date_trunc('month', 'delivered_on') }} as date) as month_start,
    count(*) as invoice_count,
    count(distinct customer_id) as customer_count,
    sum(order_total) as revenue,
    {{ median(dbt.datediff('ordered_on', 'delivered_on', 'day')) }} as median_days_to_deliver
from {{ ref('orders') }}
where status = 'delivered'
group by 1
