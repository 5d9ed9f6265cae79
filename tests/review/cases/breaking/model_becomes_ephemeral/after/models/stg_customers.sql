{{ config(materialized='ephemeral') }}
select id, name from {{ source('crm', 'customers') }}
