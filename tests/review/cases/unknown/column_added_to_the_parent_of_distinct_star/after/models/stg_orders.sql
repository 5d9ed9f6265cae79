with renamed as (
    select
        id,
        customer_id,
        status,
        {{ dollars('cents') }} as amount,
        ordered_on
    from {{ ref('raw_orders') }}
    where cents > {{ var('least_amount') }}
)

select * from renamed
