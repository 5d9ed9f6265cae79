-- Table `my-shop`.`a`.`plain_table`, compiled by sqlkiln from models/plain_table.sql
begin declare sqlkiln_found string default (select table_type from `my-shop`.`a`.INFORMATION_SCHEMA.TABLES where table_name = 'plain_table');
if sqlkiln_found in ('BASE TABLE', 'CLONE') then begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.ROW_ACCESS_POLICIES where table_name = 'plain_table') then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.COLUMNS where table_name = 'plain_table' and array_length(policy_tags) > 0) then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; if sqlkiln_found = 'PROTECTED' then select error('`my-shop`.`a`.`plain_table` has row access policies or policy tags, which replacing it would remove. Nothing was changed.'); end if; end if;
if sqlkiln_found = 'VIEW' then drop view `my-shop`.`a`.`plain_table`; elseif sqlkiln_found = 'MATERIALIZED VIEW' then drop materialized view `my-shop`.`a`.`plain_table`; end if;
if sqlkiln_found in ('BASE TABLE', 'CLONE') then if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.COLUMNS where table_name = 'plain_table' and (is_partitioning_column = 'YES' or clustering_ordinal_position is not null)) then alter table `my-shop`.`a`.`plain_table` rename to `plain_table__sqlkiln_old`; end if; end if;
create or replace table `my-shop`.`a`.`plain_table` as
select id from `my-shop`.`a`.`plain_view`;
drop table if exists `my-shop`.`a`.`plain_table__sqlkiln_old`;
end;
