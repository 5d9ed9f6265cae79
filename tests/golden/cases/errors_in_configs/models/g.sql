{{ config(alias='g' * 64) }} select 1 as id
