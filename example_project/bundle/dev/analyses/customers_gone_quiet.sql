-- Analysis customers_gone_quiet, compiled by sqlkiln from analyses/customers_gone_quiet.sql
-- Who should get a call? Customers with no order in the last four weeks.
select customer_name, zone_name, last_ordered_on, lifetime_value
from "analytics"."customers"
where last_ordered_on is null
    or last_ordered_on < (date '2025-03-31' + interval '1 day' * cast(-28 as bigint))
order by lifetime_value desc;
