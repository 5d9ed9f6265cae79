{%- set report_date = "date '" ~ var('report_date') ~ "'" -%}

select
    orders.order_id,
    customers.customer_name,
    orders.due_on,
    {{ report_date }} - orders.due_on as days_overdue,
    orders.order_total - orders.amount_paid as amount_owed
from {{ ref('orders') }} as orders
inner join {{ ref('customers') }} as customers on customers.customer_id = orders.customer_id
where orders.due_on < {{ report_date }}
    and orders.amount_paid < orders.order_total
