with renamed as (
    select
        id,
        customer_id,
        status,
        {{ dollars('cents') }} as amount
    from {{ ref('raw_orders') }}
    where cents > {{ var('least_amount') }}
)

select * from renamed
