select distinct * from {{ ref('stg_orders') }}
