{{ config(materialized='table') }}

select 1 as id, 0 as fewest, 2 as most
