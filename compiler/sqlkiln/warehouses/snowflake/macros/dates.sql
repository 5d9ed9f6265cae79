{% macro snowflake__current_timestamp() %}convert_timezone('UTC', current_timestamp()){% endmacro %}
{% macro snowflake__snapshot_get_time() %}sysdate(){% endmacro %}
{% macro snowflake__current_timestamp_in_utc_backcompat() %}sysdate()::{{ dbt.type_timestamp() }}{% endmacro %}

{# GENERATOR takes only a constant row count, so a series is a flattened array. #}
{% macro snowflake__generate_series(upper_bound) %}
select series.index + 1 as generated_number
from table(flatten(input => array_generate_range(0, {{ upper_bound }}))) as series
{% endmacro %}

{# An array has a limited size, so the steps come in runs of 100,000. #}
{% macro snowflake__date_spine(datepart, start_date, end_date) %}
select date_{{ datepart }}
from (
    select ({{ dbt.dateadd(datepart, '(spine_runs.first_step + spine_steps.index)', start_date) }}) as date_{{ datepart }}
    from (
        select spine_size.steps, spine_starts.index * 100000 as first_step
        from (select {{ dbt.datediff(start_date, end_date, datepart) }} as steps) as spine_size,
            lateral flatten(input => array_generate_range(0, spine_size.steps, 100000)) as spine_starts
    ) as spine_runs,
        lateral flatten(input => array_generate_range(0, least(spine_runs.steps - spine_runs.first_step, 100000))) as spine_steps
) as spine_periods
where date_{{ datepart }} <= {{ end_date }}
{% endmacro %}
