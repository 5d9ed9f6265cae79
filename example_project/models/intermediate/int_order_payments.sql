select
    order_id,
    {%- for method in var('payment_methods') %}
    sum(case when payment_method = '{{ method }}' then amount else 0 end) as paid_by_{{ method }},
    {%- endfor %}
    sum(amount) as amount_paid,
    max(paid_on) as last_paid_on
from {{ ref('stg_payments') }}
group by order_id
