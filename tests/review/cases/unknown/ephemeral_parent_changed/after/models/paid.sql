{{ config(materialized='ephemeral') }}
select id from {{ ref('stg_orders') }} where status = 'new'
