select {{ missing() }} from {{ source('crm', 'customers') }}
