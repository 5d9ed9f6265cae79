{{ config(materialized='table', post_hook="insert into {{ this }} select * from {{ ref('limits') }}") }}

select 1 as id
