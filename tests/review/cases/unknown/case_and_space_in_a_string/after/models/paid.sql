select id from {{ ref('stg_orders') }} where status = 'Paid '
