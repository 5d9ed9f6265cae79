{% snapshot history %}
{{ config(unique_key='id', strategy='check', check_cols=['status']) }}
select id, customer_id, status from {{ ref('raw_orders') }}
{% endsnapshot %}
