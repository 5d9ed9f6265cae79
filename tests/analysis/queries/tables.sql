create schema shop;
set search_path = 'shop';
create table shop.orders (id integer, customer_id bigint, status varchar(20), amount numeric(10, 2), placed_on date);
create table shop.customers (customer_id integer, name text, "Region" text, joined_at timestamp, id integer);
create table shop.kinds (
    i2 smallint, i4 integer, i8 bigint, n1 numeric(10, 2), n2 numeric(28, 6), n3 numeric, f4 real, f8 double precision,
    t text, v varchar(20), c char(3), b boolean, d date, ts timestamp, tz timestamptz, tm time, iv interval, u uuid,
    j json, a integer[], y bytea
);
