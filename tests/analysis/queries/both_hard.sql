-- Valid queries of which analysis may know little. What it does claim must be right.
select orders from orders
select o is null as missing, to_json(o) as whole from orders o
select count(o.*) as n from orders o
select current_user as a, session_user as b, user as c, current_role as d, current_catalog as e, current_schema as f
select current_user, current_time, localtime
select (address).city, (n.address).zip from nested n
select tags[1] as a, tags[1:2] as b, tags[k:k] as c, (items[1]) as d from nested
select unnest(items) as item from nested
select * from nested, unnest(items) as item
select * from nested, unnest(items) as i (item)
select array(select id from orders) as ids, row(1, 2) is null as r
select percentile_cont(0.5) within group (order by amount) as m, mode() within group (order by id) as o from orders
select (select id from orders limit 1), (select 1)::text
select status collate "C" as s from orders
select (id, status) = (1, 'a') as same, (id, 1) in (select id, 1 from customers) as found from orders
select (id > 1) is unknown as a, id isnull as b, id notnull as c, (id > 1) is true as d from orders
select table_name, t.table_schema from information_schema.tables t join orders on status = table_type
select id from orders where exists (select 1 from information_schema.tables where table_name = status)
select * from orders union all select * from orders order by placed_on
select 'a' as x union all select 'b' union all select status from orders
select null as x, y from (select null as y) s
select interval '1' day as a, interval '1 day' as b, interval '1 day' c, interval '1' hour * 2 as d
select j.status, j.name from (orders join customers using (id, customer_id)) as j
select * from (orders join customers using (id, customer_id)) as j
select * from ((select id from orders) a join (select id from customers) b using (id))
select * from ((select id from orders) union (select id from customers)) u
select * from ((values (1)) a (x) join (values (1)) b (x) using (x))
select * from (select id from orders) a join ((select id, name from customers) b join kinds on true) using (id)
select id from orders where id in (values (1), (2))
select id from orders where id in ((select id from customers) union (select i4 from kinds))
select sum(id) over (order by placed_on range between interval '1' day preceding and unbounded following) as s from orders
select grouping(status) as g from orders group by cube (status, id)
select coalesce(payload -> 'a', payload) as a from nested
select 1 as one from orders o where exists (select 1 from customers o where o.name = 'a')
select (select count(*) from (select o.id) inner_one) as n from orders o
select (with c as (select o.id as x) select x from c) as n from orders o
select status similar to 'a' as s, status ^@ 'a' as p, id & 1 as q, id << 1 as r, @id as t from orders
select id = 1 is null as a, -id::text::int as b, 2 ^ id * 2 as c, id || 'a' = 'b' as d, 'a' || id + 1 as e, - id ^ 2 as f from orders
select placed_on::timestamp at time zone 'utc' + interval '1 day' as a, joined_at at time zone 'utc'::text as b, (joined_at at time zone name || '') as c from orders, customers
select not id > 1 as a, id in (1)::int as b, id is null::int as c, (id is null)::int + 1 as d, status like 'a' || 'b' as e from orders
select 1 where 1 = 1
table orders
select * from (table orders) t
select id::double precision a, placed_on::timestamp without time zone b, status::character varying(3) c, id::integer d, placed_on::date date from orders
select id::bigint::text length, amount total, id "key" from orders
select n'abc' as a, x'1f' as b, b'01' as c, char 'abc' as d, varchar 'abc' as e, numeric '1' as f, bool 't' as g
select 1 as a from orders window w as (order by id), w2 as (w)
select overlay(status placing 'a' from 1) as o from orders
select final, sample, match, top, minus, format, settings, start, connect, prior, level from (select 1 as final, 1 as sample, 1 as match, 1 as top, 1 as minus, 1 as format, 1 as settings, 1 as start, 1 as connect, 1 as prior, 1 as level) s
select sysdate, current_datetime, utc_date, "if", "interval" from (select 1 as sysdate, 1 as current_datetime, 1 as utc_date, 1 as "if", 1 as "interval") s
with recursive flat as (select id from orders union all select customer_id from orders) select * from flat
select trim(status), ceiling(amount), true from orders
select * from orders natural join (select table_name as status from information_schema.tables) t
select 1 as one from orders where exists (select name from customers order by joined_at) and id in (select id from customers order by name)
select count(*) over (order by id) as a, rank() over (partition by status order by amount) as b from orders
select count(id order by amount) as c from orders
select case when false then id else 1 end as a, coalesce(1, id) as b, false and id > 1 as c, null + id as d from orders where false limit 0
select 1 as one from (select id, status from orders order by amount) s
select count(*) as n from orders order by count(id)
select status from orders group by status order by max(amount), status
select distinct (id), status from orders
select all id from orders
select o.id from orders o join customers c on true where c.id in (select k.i4 from kinds k group by k.i4 having max(k.i8) > o.id)
select * from orders o join (select id as customer_id, name from customers) c using (customer_id) join (select 1::bigint as customer_id, 2 as z) z using (customer_id)
with a as (select id from orders), b as (select a.id from a) select * from (select * from b union all select * from a) u
