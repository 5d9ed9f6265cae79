-- Who should get a call? Customers with no order in the last four weeks.
select customer_name, zone_name, last_ordered_on, lifetime_value
from {{ ref('customers') }}
where last_ordered_on is null
    or last_ordered_on < {{ dbt.dateadd('day', -28, "date '" ~ var('report_date') ~ "'") }}
order by lifetime_value desc
