{{ config(materialized='table', schema='marts') }}

-- Money is kept in euros.
with priced as (
    select id, cents / 100.0 as euros from {{ ref('cents') }}
)

select * from priced
