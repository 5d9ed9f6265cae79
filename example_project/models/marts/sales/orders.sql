with goods as (
    select order_id, sum(net_amount) as net_amount
    from {{ ref('order_lines') }}
    group by order_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.status,
    orders.ordered_on,
    orders.delivered_on,
    orders.delivered_on + customers.payment_terms_days as due_on,
    goods.net_amount,
    zones.delivery_fee,
    goods.net_amount + zones.delivery_fee as order_total,
    {%- for method in var('payment_methods') %}
    coalesce(payments.paid_by_{{ method }}, 0) as paid_by_{{ method }},
    {%- endfor %}
    coalesce(payments.amount_paid, 0) as amount_paid,
    payments.last_paid_on
from {{ ref('stg_orders') }} as orders
inner join goods on goods.order_id = orders.order_id
inner join {{ ref('stg_customers') }} as customers on customers.customer_id = orders.customer_id
inner join {{ ref('delivery_zones') }} as zones on zones.zone_code = customers.zone_code
left join {{ ref('int_order_payments') }} as payments on payments.order_id = orders.order_id
where orders.status <> 'cancelled'
