select id, name || '' as name from {{ source('crm', 'customers') }}
