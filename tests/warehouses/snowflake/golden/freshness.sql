select
  case when cast('sqlkiln: ' || iff(fails, 'freshness of raw.e failed: ' || finding, null) as integer) = 1 then 'error' when warns then 'warn' else 'pass' end as status,
  iff(warns, 'freshness of raw.e warned: ' || finding, 'freshness of raw.e passed: ' || finding) as message
from (
  select
    false as warns,
    coalesce(newest < dateadd(day, -2, sysdate()), true) as fails,
    coalesce('the newest row was loaded at ' || to_char(newest, 'YYYY-MM-DD HH24:MI:SS') || ' UTC', 'it has no rows') as finding
  from (select to_timestamp_ntz(date_part(epoch_second, (
select max(day) from wh.raw.e
  ))) as newest) as loaded
) as outcome;
