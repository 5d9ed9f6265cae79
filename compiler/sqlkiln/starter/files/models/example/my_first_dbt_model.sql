-- A model is a SELECT. This config stores its rows in a table.
{{ config(materialized='table') }}

select 1 as id, 'espresso' as drink
union all
select 2 as id, 'filter' as drink
