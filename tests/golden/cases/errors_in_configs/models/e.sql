{{ config(alias='taken') }} select 1
