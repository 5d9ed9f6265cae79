{{ config(
    materialized='incremental',
    unique_key='id',
    incremental_strategy='merge',
    on_schema_change='append_new_columns',
    post_hook=['analyze {{ this }}', after_commit('vacuum {{ this }}')],
) }}

select id, seen_at, '{{ invocation_id }}' as run from {{ source('raw', 'events') }}
{% if is_incremental() %}
where seen_at > (select max(seen_at) from {{ this }})
{% endif %}
