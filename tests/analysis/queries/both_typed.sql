-- One query a line. Analysis must know every name and every type.
select * from orders
select * from "shop"."orders" as o
select shop.orders.id, orders.status from shop.orders
select "Region", name as "Full Name", name as Shouted from customers
select o.*, c.name from orders o left join customers c on c.customer_id = o.customer_id
select * from orders join customers using (id, customer_id)
select * from orders left join customers using (customer_id, id)
select * from orders right join customers using (customer_id, id)
select * from orders full join customers using (id, customer_id)
select * from orders natural join customers
select * from (select 1 as one) x, orders join customers using (id, customer_id)
select * from (select 1 as one) x cross join orders join customers using (id, customer_id)
select customer_id, id from orders join customers using (customer_id, id) join (select 1 as id) z using (id)
select o.id, c.name from (orders o join customers c on o.id = c.id)
select o.id, k.i2 from orders o join (customers c join kinds k on k.i4 = c.id) on o.id = c.id
select o.id, k.i2 from orders o join customers c join kinds k on k.i4 = c.id on o.id = c.id
select * from orders as o (a, b)
select a, status from (select id, status from orders) as s (a)
with a as (select * from orders), b (x, y) as (select id, status from a) select * from b
with orders as (select id as key from orders) select * from orders
with a as materialized (select id from orders) select * from (with a as (select id as other from a) select * from a) s
with recursive n (i) as (select 1 union all select i + 1 from n where i < 5) select i from n
with recursive up as (select id, 0 as depth from orders union all select o.id, depth + 1 from orders o join up on up.id = o.id + 1) select * from up
select id from orders union all select customer_id from orders order by id
select null as x, 'a' as y, 1 as z union all select placed_on, status, amount from orders
(select id from orders order by amount limit 1) union (select id from customers) except select i8 from kinds
select id from orders intersect select id from customers
((select id from orders))
(select id from orders) order by id limit 1
select * from (values (1, 'a'), (2, null)) as v (n, s)
select * from (values (1, 'a'), (2.5, 'b')) as v
values (1, 'a')
select status as s, count(*) as n, sum(amount) as total from orders group by s having count(*) > 1 order by n desc, 1
select status, count(*) from orders group by 1
select status as s, count(distinct id) as n from orders group by rollup (s)
select status, placed_on, max(id) as m from orders group by grouping sets ((status), (placed_on), ())
select distinct on (s) status as s, id from orders order by s, amount
select sum(amount) filter (where status = 'paid') as paid, string_agg(status, ',' order by id) as statuses from orders
select row_number() over w as n, sum(id) over (w rows between 1 preceding and current row) as s from orders window w as (partition by status order by id)
select lag(amount) over (order by id) as before, first_value(status) over (partition by customer_id) as opening from orders
select (select max(name) from customers c where c.customer_id = o.customer_id and amount > 0) as who from orders o
select id from orders o where exists (select 1 from customers where name = status) and id in (select id from customers)
select id from orders where amount > all (select n1 from kinds) or id = any (select i4 from kinds)
select o.id, x.twice from orders o, lateral (select o.id * 2 as twice) x
select o.id, x.twice from orders o left join lateral (select amount * 2 as twice) x on true
select g from generate_series(1, 3) as s (g)
select * from generate_series(1, 3) as g
select k, tag from nested cross join unnest(tags) as t (tag)
select k, t.tag, n from nested, unnest(tags) with ordinality as t (tag, n)
select k, unnest(tags) as tag from nested
select extract(year from placed_on) as y, date_part('month', placed_on) as m, date_trunc('day', placed_on) as d from orders
select placed_on + interval '1 day' as a, placed_on - interval '2' month as b, placed_on + 1 as c, placed_on - placed_on as d from orders
select placed_on + ((interval '1 day') * (id)) as later from orders
select joined_at at time zone 'utc' as a, joined_at at time zone 'utc' at time zone 'cet' as b from customers
select current_date as d, current_timestamp as t, now() as n, localtimestamp as l
select date '2020-01-01' as d, timestamp '2020-01-01' as t, 1.50 as n, 1e3 as e, -1 as m, 3000000000 as big, true as b, 'x' as s
select cast(id as varchar(5)) as a, id::numeric(28, 6) as b, id::float as c, status::char as d, id::int8 as e, tags::text[] as f from orders, nested
select case when amount > 0 then amount end as a, case status when 'x' then 1 else id end as b, coalesce(status, 'none') as c, nullif(id, 0) as d from orders
select status like 'a%' as a, status not ilike 'b' escape '!' as b, id between 1 and 2 as c, id is not null as d, id is distinct from 1 as e, not id in (1, 2) as f from orders
select trim(both 'x' from status) as a, substring(status from 1 for 2) as b, position('a' in status) as c, left(status, 1) || '-' || id as d from orders
select md5(coalesce(cast(id as text), '-') || '|') as key, round(amount, 1) as r, floor(amount) as f, ceil(amount / 2) as c from orders
select payload ->> 'a' as a from nested
select 1 as year, 2 as date, 3 as "select", 4 as name, 5 as value, 6 as type, 7 as "a""b", 8 as größe
select year, date, name, value, type, "select" from (select 1 as year, 2 as date, 3 as "select", 4 as name, 5 as value, 6 as type) s
select count(*), max(id), sum(customer_id) from orders
select id /* a comment */, status from orders; -- and another
select id from orders order by amount nulls first limit 1 offset 1
select id from orders order by 1 fetch first 1 rows only
