-- In this folder, run: duckdb FILE -f apply.sql
.bail on
.mode trash
.read setup.sql

begin;
.read seeds/plans.sql
commit;

begin;
.read tests/plans/accepted_values_plans_code__007__010.sql
commit;

begin;
.read tests/plans/unique_plans_code.failures.sql
commit;

begin;
.read tests/plans/unique_plans_code.sql
commit;

begin;
.read snapshots/plan_history.sql
commit;
