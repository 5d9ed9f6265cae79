{{ config(materialized='incremental') }}

select id from {{ ref('raw_orders') }}
