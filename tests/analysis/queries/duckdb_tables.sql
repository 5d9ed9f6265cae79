create table shop.nested (k integer, tags text[], address struct(city text, zip integer), items struct(sku text, n integer)[], payload json);
create macro shop.latest(x) as (select max(x) from shop.orders);
create type shop.mood as enum ('ok');
