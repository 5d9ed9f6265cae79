{{ config(materialized='incremental', unique_key='id', on_schema_change='append_new_columns') }}

select id, status, cents from {{ ref('raw_orders') }}
{% if is_incremental() %}
where id > (select max(id) from {{ this }})
{% endif %}
