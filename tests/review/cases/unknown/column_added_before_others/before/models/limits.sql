{{ config(materialized='table') }}

select 1 as id, 2 as most
