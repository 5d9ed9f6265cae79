{# From the CRM. #}
select id, name from {{ source('crm', 'customers') }}
