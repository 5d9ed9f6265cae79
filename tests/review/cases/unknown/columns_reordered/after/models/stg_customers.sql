select name, id from {{ source('crm', 'customers') }}
