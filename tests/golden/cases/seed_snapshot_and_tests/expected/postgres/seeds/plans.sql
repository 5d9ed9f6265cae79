-- Seed "a"."plans", compiled by sqlkiln from seeds/plans.csv
call pg_temp.start_step('a.plans');

create table "a"."plans__sqlkiln_new" (
  "code" text,
  "label" text,
  "price" double precision
);

insert into "a"."plans__sqlkiln_new" values
('007', 'It''s free', '0'),
('010', 'Paid', '9.5');

call pg_temp.publish('a.plans', 'a.plans__sqlkiln_new');
