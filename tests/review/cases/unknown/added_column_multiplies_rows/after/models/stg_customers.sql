select id, name, unnest(emails) as email from {{ source('crm', 'customers') }}
