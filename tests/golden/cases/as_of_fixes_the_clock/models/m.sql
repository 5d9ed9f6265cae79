{{ config(materialized='table') }}
select {{ run_started_at.year }} as year, timestamp '{{ run_started_at }}' as started, 'run {{ invocation_id }}' as label
