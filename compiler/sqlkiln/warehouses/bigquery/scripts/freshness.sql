{% macro is_older(age) -%}
{{ "coalesce(newest < timestamp_sub(current_timestamp(), interval " ~ age[0] ~ " " ~ age[1] ~ "), true)" if age else "false" }}
{%- endmacro %}
{% set opening = ("freshness of " ~ plan.name) | literal %}
select
  case when is_stale then error(concat({{ opening }}, ' failed: ', finding)) when is_late then 'warn' else 'pass' end as status,
  concat({{ opening }}, if(is_late, ' warned: ', ' passed: '), finding) as message
from (
  select
    {{ is_older(plan.error_after) }} as is_stale,
    {{ is_older(plan.warn_after) }} as is_late,
    if(newest is null, 'it has no rows', concat('the newest row was loaded at ', cast(timestamp_trunc(newest, second) as string))) as finding
  from (select cast((
{{ plan.select }}
) as timestamp) as newest));
