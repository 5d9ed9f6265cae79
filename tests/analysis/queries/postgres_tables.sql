create type shop.place as (city text, zip integer);
create domain shop.string as varchar(5);
create table shop.nested (k integer, tags text[], address shop.place, items shop.place[], payload jsonb, code shop.string);
