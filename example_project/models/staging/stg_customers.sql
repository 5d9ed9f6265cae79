-- depends_on: {{ ref('raw_customers') }}
select
    id as customer_id,
    name as customer_name,
    kind as business_type,
    zone as zone_code,
    terms_days as payment_terms_days,
    opened_on as account_opened_on
from {{ source('order_system', 'customers') }}
