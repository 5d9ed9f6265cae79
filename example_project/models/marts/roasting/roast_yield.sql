select
    coffee_name,
    count(*) as batch_count,
    sum(green_grams) as green_grams,
    sum(roasted_grams) as roasted_grams,
    cast(100.0 * sum(green_grams - roasted_grams) / sum(green_grams) as numeric(4, 1)) as weight_loss_percent
from {{ ref('stg_roast_batches') }}
group by coffee_name
