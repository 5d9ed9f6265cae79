{{ config(alias='e_' ~ run_started_at.year) }} select 1
