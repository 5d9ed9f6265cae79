{{ config(materialized='parquet') }} select 1
