select *, 1 as region from {{ source('crm', 'customers') }}
