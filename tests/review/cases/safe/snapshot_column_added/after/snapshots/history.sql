{% snapshot history %}
{{ config(unique_key='id', strategy='check', check_cols=['status']) }}
select id, customer_id, status, cents from {{ ref('raw_orders') }}
{% endsnapshot %}
