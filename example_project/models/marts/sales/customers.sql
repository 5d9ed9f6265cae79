with history as (
    select
        customer_id,
        count(*) as order_count,
        max(ordered_on) as last_ordered_on,
        sum(order_total) as lifetime_value
    from {{ ref('orders') }}
    group by customer_id
)

select
    customers.customer_id,
    customers.customer_name,
    customers.business_type,
    zones.zone_name,
    cast(coalesce(history.order_count, 0) as {{ dbt.type_int() }}) as order_count,
    history.last_ordered_on,
    cast(coalesce(history.lifetime_value, 0) as numeric(12, 2)) as lifetime_value
from {{ ref('stg_customers') }} as customers
inner join {{ ref('delivery_zones') }} as zones on zones.zone_code = customers.zone_code
left join history on history.customer_id = customers.customer_id
