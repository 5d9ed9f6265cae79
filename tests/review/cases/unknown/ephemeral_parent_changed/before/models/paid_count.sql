select count(*) as orders from {{ ref('paid') }}
