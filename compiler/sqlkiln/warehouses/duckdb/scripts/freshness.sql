{% macro older_than(limit) %}
{{ "loaded_at is null or age > to_%ss(%d)" % (limit[1], limit[0]) if limit else "false" }}
{%- endmacro %}
with source (newest) as (select (
{{ plan.select }}
)),
measured as (
  select
    case
      when typeof(newest) = 'TIMESTAMP WITH TIME ZONE' or regexp_matches(newest::varchar, ':\d\d(\.\d+)? ?[-+A-Za-z]')
        then make_timestamp(epoch_us(newest::timestamptz))
      else newest::timestamp
    end as loaded_at,
    make_timestamp(epoch_us(now())) - loaded_at as age,
    coalesce('the newest row was loaded at ' || date_trunc('second', loaded_at) || ' UTC', 'it has no rows') as message
  from source
)
select
  sqlkiln_verdict(
    {{ ("freshness of " ~ plan.name) | literal }},
    message,
    is_error := {{ older_than(plan.error_after) }},
    is_warning := {{ older_than(plan.warn_after) }}
  ) as status,
  message
from measured;
