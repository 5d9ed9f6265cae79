-- Materialized view `my-shop`.`a`.`totals`, compiled by sqlkiln from models/totals.sql
begin declare sqlkiln_found string default (select table_type from `my-shop`.`a`.INFORMATION_SCHEMA.TABLES where table_name = 'totals');
if sqlkiln_found in ('BASE TABLE', 'CLONE') then begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.ROW_ACCESS_POLICIES where table_name = 'totals') then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.COLUMNS where table_name = 'totals' and array_length(policy_tags) > 0) then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; if sqlkiln_found = 'PROTECTED' then select error('`my-shop`.`a`.`totals` has row access policies or policy tags, which replacing it would remove. Nothing was changed.'); end if; end if;
if sqlkiln_found = 'VIEW' then drop view `my-shop`.`a`.`totals`; end if;
if sqlkiln_found in ('BASE TABLE', 'CLONE') then alter table `my-shop`.`a`.`totals` rename to `totals__sqlkiln_old`; end if;
create or replace materialized view `my-shop`.`a`.`totals`
cluster by `id`
options (enable_refresh = true, refresh_interval_minutes = 30) as
select id, count(*) as n from `my-shop`.`a`.`plain_table` group by id;
if sqlkiln_found is null or sqlkiln_found in ('BASE TABLE', 'CLONE') then drop table if exists `my-shop`.`a`.`totals__sqlkiln_old`; end if;
end;
