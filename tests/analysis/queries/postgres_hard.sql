select ctid as c, o.xmin as x, tableoid::regclass::text as t from orders o
select o.to_json, o.row_to_json from orders o
select status(o) from orders o
select (address).* from nested
select (o).id, (o.*)::text as t from orders o
select city from nested, unnest(items)
select i.zip from nested, unnest(items) i
select * from unnest(array[1], array['a']) as u (a, b)
select key, value, e.key as again from nested, jsonb_each(payload) e
select e, value from nested, jsonb_array_elements(payload) e
select a from nested, jsonb_to_record(payload) as r (a int)
select a, b from rows from (generate_series(1, 2), generate_series(1, 3)) as r (a, b)
select g, ordinality from generate_series(1, 2) with ordinality g
select unnest.unnest from unnest(array[1])
select make_interval(days => id) as a, make_interval(days := id) as b from orders
select normalize(status, nfc) as a, status is nfc normalized as b from orders
select xmlelement(name foo, status) as a from orders
select xmlparse(document status) as a, xmlforest(id as n) as b, xmlpi(name php) as c from orders
select collation for (status) as c from orders
select id operator(pg_catalog.+) 1 as n, pg_catalog.lower(status) from orders
select status::string as a, cast(status as string) as b, code || 'a' as c, coalesce(code, 'a') as d, status::"char" as e, status::name as f from orders, nested
select string 'a' as s
select string 'a'
select u&'d\0061t' as a, 1 as u&"d\0061t"
select u&"i\0064" from orders
select from orders
select j.id from orders join customers using (id) as j
with recursive a as (select * from b), b as (select 1 as x) select x from a
select id from orders order by id using <
select status from orders group by distinct status
select count from (select count(*) from orders) s
select count(*) from orders order by count
select btrim, "?column?" from (select trim(status), 1 from orders) s
select concat(variadic tags) as c from nested
select payload ? 'a' as a, payload @> '{}' as b, payload - 'a' as c, payload || '{}' as d, tags || 'a'::text as e, payload['a'] as f from nested
select current_timestamp(0) as a, localtimestamp(3) as b, iv::interval day as c, iv::interval(2) as d, a::int array as e, a::int[][] as f, a::int[3] as g from kinds
select * from current_date
select * from cast(1 as int) as c
select * from coalesce(1, 2) c
select id between symmetric 2 and 1 as b from orders
select |/ f8 as a, i4 # 1 as b, ~ i4 as c, + i4 as d, +1.5 from kinds
select * from (select id, id from orders) s (a)
select 1 as one from orders, lateral (select * from (select id) a) b
select * from orders o, lateral (values (o.id)) v (x) join kinds on x = i4 where false and o.id = 1 union all select * from orders o, lateral (values (o.id)) v (x) join kinds on true
select o.name from (select 1 as name) o
select id not from orders
select a[1][1] as x, (array[[1]])[1] as y, array[array[1]] as z, array['a', v] as w, array[v] as q from kinds
select * from orders natural join information_schema.schemata
select interval '1 day' + '1 hour' as a, e'a\n' as b, $$x$$ as c
select date(placed_on) as a, text('a') as b from orders
select (placed_on, placed_on) overlaps (placed_on, placed_on) as o from orders
select id::float(10) as a, id::float(30) as b from orders
with recursive r (i) as (select 1 union all select i + 1 from r where i < 3) cycle i set looped using path select looped, cardinality(path) as n from r
select 2 true, 3 null, id desc from orders
