\set ON_ERROR_STOP on
\set ON_ERROR_ROLLBACK off
\set AUTOCOMMIT on
\set SINGLELINE off
\set SINGLESTEP off
\set QUIET on
\encoding UTF8
\pset pager off
\pset format unaligned
\pset fieldsep ' '
\pset expanded off
\pset tuples_only on

\ir setup.sql
-- A view of one of these names may be detached until its own step. Any other view is kept, or the step fails.
do $models$
begin
perform set_config('sqlkiln.models', array[
  '"a"."plans"',
  null]::text, false);
end
$models$;

begin;
\ir seeds/plans.sql
commit;

begin;
\ir tests/plans/accepted_values_plans_code__007__010.sql
commit;

begin;
\ir tests/plans/unique_plans_code.failures.sql
commit;

begin;
\ir tests/plans/unique_plans_code.sql
commit;

begin;
\ir snapshots/plan_history.sql
commit;
