select rowid, o.rowid from orders o
select address.city, n.address.zip, address['city'] as c from nested n
select address.* from nested
select unnest(address) from nested
select city from (select unnest(address) as a from nested)
select sku from (select unnest(items, recursive := true) from nested)
select item.sku from nested, unnest(items) as t (item)
select unnest.sku from nested, unnest(items)
select t.unnest from nested, unnest(tags) t
select g.generate_series from generate_series(1, 2) g
select r.range, range from range(3) r
select {'a': id, b: status} as s, struct_pack(a := id) as p, map {'a': id} as m from orders
select list_transform(tags, lambda x: x || k) as a, list_filter(tags, lambda x, i: i > 1 and x.upper() = 'A') as b from nested
select list_transform(items, lambda item: item.sku) as a, list_reduce([1], lambda p, q: p + q) as b from nested
select [upper(x) for x in tags if x <> 'a'] as a, [x.sku for x in items] as b from nested
select status.upper().lower() as a, o.status.lower() as b, (id + 1).abs() as c from orders o
select columns('^i') from orders
select min(columns(*)) from orders
select columns('(i)d') as "x_\1" from orders
select id from (select columns(lambda c: c like 'i%') from orders) where columns(*) is not null
select coalesce(*columns(['id', 'customer_id'])) as c from orders
select * like 'i%' from orders
select * similar to 'i.*' from orders
select * exclude (o.id) from orders o, customers c
select * exclude (id) from orders o, customers c
select * exclude (o.id) from orders o join customers c using (id)
select * rename (id as key) from orders where key > 1 order by key
select * replace (id + 1 as id), id as old from orders
select #1, #2 as second_one from orders
select paid from (pivot orders on status in ('paid') using sum(amount))
select paid, p.id from orders pivot (sum(amount) for status in ('paid')) as p
select paid, id from (select * from orders) pivot (sum(amount) for status in ('paid'))
select what, n from orders unpivot (n for what in (id, customer_id))
select name, value from (unpivot orders on id, customer_id)
with p as (pivot orders on status in ('a') using count(*)) select a from p
select id as n, alias.n + 1 as m from orders
select latest(amount) as m
select sum(id order by amount) as s, first(id order by amount desc) as f, min(id, 2) as few, arg_max(id, amount, 2) as best from orders
select round(x := 1.5) as r
select column_name from (describe orders)
select column_name from (summarize orders)
select "count_star()", "(id + 1)" from (select count(*), id + 1 from orders group by id)
select id from orders union all select id from customers order by orders.id
select id as a from orders union all select id as b from customers order by b
select * from query_table(orders)
select * from query('select 1 as x') where x = 1
select function_name from duckdb_functions()
select id as x, status as x, x as y from orders
select id::enum('1') as e, tags::text[2] as f, null::struct(a int) as s, placed_on::timestamp(3) as t, placed_on::timestamp_ns as u from orders, nested
select lag(id ignore nulls) over (order by id) as l, last(id order by amount) over () as m from orders
with recursive r (i, n) using key (i) as (select 1, 1 union select i, n + 1 from recurring.r where n < 2) select * from r
with recursive r as (select 1::smallint as i union all select i + 1::bigint from r where i < 2) select * from r
select 'a' in tags as a, k in [1, 2] as b from nested
select id from orders limit 10%
select status glob 'a*' as g from orders
select o.id from orders o where exists (select 1 from customers o where o.amount > 1)
select * from orders o, customers c join kinds on o.id = i4
select * from (select id as ID from orders) a full join customers using (id)
select * from (select id as ID from orders) a right join customers using (id)
select * from (select id, id from orders) s (a)
select unnamed_subquery.id from (select id from orders)
select * from values (1, 2), (3, 4) v (a, b)
select orders.id from 'orders'
select sum(x) as total from (select id as x from orders) having total > 1
select id as k from orders order by k + 1, (select k)
select x: 1, y: x + 1
select [1, 2] as a, ['a'] as b, [] as c, [null] as d, [id, 1.5] as e from orders
select payload.a as a, payload['a'] as b, payload ->> '$.a[*]' as c, payload ->> ['a'] as d from nested
select id + 1, -id, null, trim(status), ceiling(amount), 1.5, true from orders
select 1 as one, one + i2 as sum2, 'x' as word, coalesce(word, t) as e from kinds
select .5 as a, 5. as b, 00.10 as d, -2147483648 as e, 170141183460469231731687303715884105727 as f
select mood 'ok' from orders
select mood 'ok' as m, 'ok'::mood as n
select address.city from nested, (select 1 as one) address
select id​, status as s﻿ from orders
select upper(columns('status')) as s, 1 as x from orders order by s
select * replace (upper(status) as status) from (select * exclude (id) from orders)
select k from nested where list_contains(tags, 'a') and len(list_filter(tags, lambda t: t = address.city)) > 0
select id, sum(amount) over w as s from orders window w as (order by id), unused as (order by status)
select id as a, (select max(name) from customers where customer_id = a) as b from orders
select id as a, sum(amount) over (partition by a) as b from orders
from orders o, unnest([o.id]) as u (x), lateral (from customers where id = x) select x, name
select 1 as a union all by name select 2 as b union all select 3, 4
select * from (select 1 as "A", 2 as a, 3 as a_1, 4 as "A") s
