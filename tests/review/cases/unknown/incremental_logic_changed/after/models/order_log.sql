{{ config(materialized='incremental', unique_key='id') }}

select id, status, cents + 1 as cents from {{ ref('raw_orders') }}
{% if is_incremental() %}
where id > (select max(id) from {{ this }})
{% endif %}
