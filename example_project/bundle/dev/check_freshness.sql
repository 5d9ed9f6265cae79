-- In this folder, run: duckdb FILE -f apply.sql
.bail on
.mode trash
.read setup.sql

begin;
.read freshness/order_system/orders.sql
commit;
