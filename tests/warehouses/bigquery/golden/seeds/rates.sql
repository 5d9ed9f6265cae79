-- Seed `my-shop`.`a`.`rates`, compiled by sqlkiln from seeds/rates.csv
begin declare sqlkiln_found string default (select table_type from `my-shop`.`a`.INFORMATION_SCHEMA.TABLES where table_name = 'rates');
if sqlkiln_found in ('BASE TABLE', 'CLONE') then begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.ROW_ACCESS_POLICIES where table_name = 'rates') then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.COLUMNS where table_name = 'rates' and array_length(policy_tags) > 0) then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; if sqlkiln_found = 'PROTECTED' then select error('`my-shop`.`a`.`rates` has row access policies or policy tags, which replacing it would remove. Nothing was changed.'); end if; end if;
if sqlkiln_found = 'VIEW' then drop view `my-shop`.`a`.`rates`; elseif sqlkiln_found = 'MATERIALIZED VIEW' then drop materialized view `my-shop`.`a`.`rates`; end if;
if sqlkiln_found in ('BASE TABLE', 'CLONE') then if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.COLUMNS where table_name = 'rates' and (is_partitioning_column = 'YES' or clustering_ordinal_position is not null)) then alter table `my-shop`.`a`.`rates` rename to `rates__sqlkiln_old`; end if; end if;
create or replace table `my-shop`.`a`.`rates` (
  `code` string,
  `rate` float64,
  `since` date,
  `note` string
) as
select
  c1 as `code`,
  cast(c2 as float64) as `rate`,
  cast(c3 as date) as `since`,
  c4 as `note`
from unnest(array<struct<c1 string, c2 string, c3 string, c4 string>>[
('00501', '1.25', '2024-01-01', 'it\'s'),
('90210', null, '2024-02-01', 'a\\b')
]);
drop table if exists `my-shop`.`a`.`rates__sqlkiln_old`;
end;
