-- depends_on: {{ ref('raw_roast_log') }}
select
    batch as batch_code,
    roasted_on,
    coffee as coffee_name,
    green_grams,
    roasted_grams
from {{ source('roaster', 'batches') }}
