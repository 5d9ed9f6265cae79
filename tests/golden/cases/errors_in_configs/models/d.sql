{{ config(enabled='perhaps') }} select 1
