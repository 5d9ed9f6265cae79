select id + 1, lower(status), id::text, 1::int, case when true then 1 end, coalesce(id, 0), exists (select 1), current_date from orders
select case when true then 1 else id end, extract(year from placed_on), date_part('year', placed_on), array[1], now() at time zone 'utc' from orders
select row_number() over (), date '2020-01-01', (1 + 1)::text, substring('a' from 1), position('a' in 'b')
select id as a_name_that_is_longer_than_the_sixty_three_bytes_that_a_name_may_have from orders
select a_name_that_is_longer_than_the_sixty_three_bytes_that_a_name_may_be from (select 1 as a_name_that_is_longer_than_the_sixty_three_bytes_that_a_name_may_have) s
select 1 as ÉA, 2 as "A", 3 as A
select placed_on::timestamp(3) as b, placed_on::timestamp(0) with time zone as c, status::bpchar as d, id::numeric(5) as e, status::character varying as f from orders
select payload -> 'a' ->> 'b' as a, payload #>> '{a}' as b, status ~ 'a' as c, status !~* 'b' as d from nested, orders
select id from only orders for update
select id from orders tablesample system (10)
select code, address from nested
select * from generate_series(date '2020-01-01', date '2020-01-02', interval '1 day') as days (day)
select x from nested, lateral unnest(tags) x
select generate_series from generate_series(1, 2)
select id::numeric(10, 2) as n from orders union all select amount from orders
