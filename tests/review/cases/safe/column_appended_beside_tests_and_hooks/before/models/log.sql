{{ config(materialized='table', post_hook="grant select on {{ ref('limits') }} to reporter; {{ tidy(ref('limits')) }}") }}

select 1 as id
