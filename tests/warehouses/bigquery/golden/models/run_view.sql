-- View `my-shop`.`a`.`run_view`, compiled by sqlkiln from models/run_view.sql
begin declare sqlkiln_found string default (select table_type from `my-shop`.`a`.INFORMATION_SCHEMA.TABLES where table_name = 'run_view');
if sqlkiln_found in ('BASE TABLE', 'CLONE') then begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.ROW_ACCESS_POLICIES where table_name = 'run_view') then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; begin if exists (select 1 from `my-shop`.`a`.INFORMATION_SCHEMA.COLUMNS where table_name = 'run_view' and array_length(policy_tags) > 0) then set sqlkiln_found = 'PROTECTED'; end if; exception when error then end; if sqlkiln_found = 'PROTECTED' then select error('`my-shop`.`a`.`run_view` has row access policies or policy tags, which replacing it would remove. Nothing was changed.'); end if; end if;
if sqlkiln_found = 'MATERIALIZED VIEW' then drop materialized view `my-shop`.`a`.`run_view`; end if;
if sqlkiln_found in ('BASE TABLE', 'CLONE') then alter table `my-shop`.`a`.`run_view` rename to `run_view__sqlkiln_old`; end if;
execute immediate format(r"""
create or replace view `my-shop`.`a`.`run_view` as
select '%s' as run, '100%%' as share
""", sqlkiln_invocation_id);
if sqlkiln_found is null or sqlkiln_found in ('BASE TABLE', 'CLONE') then drop table if exists `my-shop`.`a`.`run_view__sqlkiln_old`; end if;
end;
