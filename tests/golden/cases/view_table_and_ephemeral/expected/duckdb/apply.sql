-- In this folder, run: duckdb FILE -f apply.sql
.bail on
.mode trash
.read setup.sql

begin;
.read models/marts/orders.sql
commit;

begin;
.read models/marts/large_orders.sql
commit;
