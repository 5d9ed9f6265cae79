{{ config(materialized='table', post_hook="insert into audit.limits select * from {{ this }}") }}

select 1 as id, 2 as most
