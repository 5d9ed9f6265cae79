{{ config(materialized='ephemeral') }}
select 1 as id, 250 as cents;
