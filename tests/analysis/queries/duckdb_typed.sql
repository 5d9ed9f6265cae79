select region, C.NAME from customers c
from orders
from orders select id
select id as n, n + 1 as next from orders where next > 1
select amount * 2 as amount, amount + 1 as more from orders
select id as n, (select n) as inner_n from orders
select status, count(*) as n from orders group by all having n > 1 order by all
select id, row_number() over (order by id) as n from orders qualify n = 1
select * exclude (id, status) from orders
select o.* exclude id from orders o
select * replace (id::text as ID) rename (status as state) from orders
select * from orders join customers on true
select id, id, ID, 1 as id_1 from orders
select id_1 from (select * from orders, customers)
select id, status from orders union all by name select name, id from customers
select * from orders semi join customers using (id)
select * from orders o anti join customers c on o.id = c.id
select o.id, name from orders o asof join customers c on o.placed_on >= c.joined_at
select * from orders positional join kinds
select twice from orders o, (select o.id * 2 as twice)
select * from range(3), generate_series(1, 2) g, unnest([1]) z
select range from range(3)
select total: amount + 1 from o: orders
select id, from orders
with unused as (select missing from orders) select 1 as one
select if(id > 1, amount, 0) as a, id // 2 as b, try_cast(status as date) as c, id ** 2 as d from orders
select date_diff('day', placed_on, current_date) as a, placed_on + interval (id) day as b, strftime(placed_on, '%Y') as c from orders
select string_split(status, ',')[1] as a, unnest(string_split(status, ',')) as b from orders
select id::hugeint as a, id::utinyint as b, id::uinteger as c, status::string as d, placed_on::datetime as e, id::decimal as f, status::blob as g from orders
select id from orders using sample 10
select 1, 'it''s', 1_000 as n
select 1 as "É", 2 as "é"
select id as 'text' from orders
