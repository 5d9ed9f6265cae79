select * from {{ ref('limits') }} except select * from {{ source('crm', 'customers') }}
