{% macro bigquery__current_timestamp() %}current_timestamp(){% endmacro %}
{% macro bigquery__current_timestamp_backcompat() %}current_timestamp(){% endmacro %}
{% macro bigquery__current_timestamp_in_utc_backcompat() %}current_timestamp(){% endmacro %}
{% macro bigquery__snapshot_get_time() %}current_timestamp(){% endmacro %}

{# As in dbt, date_trunc gives a TIMESTAMP and dateadd a DATETIME, whatever they are given. #}
{% macro bigquery__date_trunc(datepart, date) %}timestamp_trunc(cast({{ date }} as timestamp), {{ datepart }}){% endmacro %}
{% macro bigquery__dateadd(datepart, interval, from_date_or_timestamp) -%}
datetime_add(cast({{ from_date_or_timestamp }} as datetime), interval ({{ interval }}) {{ datepart }})
{%- endmacro %}
{% macro bigquery__datediff(first_date, second_date, datepart) -%}
datetime_diff(cast({{ second_date }} as datetime), cast({{ first_date }} as datetime), {{ datepart }})
{%- endmacro %}

{% macro bigquery__generate_series(upper_bound) %}
select generated_number from unnest(generate_array(1, {{ upper_bound }})) as generated_number
{% endmacro %}

{% macro bigquery__date_spine(datepart, start_date, end_date) %}
select date_{{ datepart }}
from (
    select {{ dbt.dateadd(datepart, 'spine_step - 1', start_date) }} as date_{{ datepart }}
    from unnest(generate_array(1, {{ dbt.datediff(start_date, end_date, datepart) }})) as spine_step
) as spine_periods
where date_{{ datepart }} <= cast({{ end_date }} as datetime)
{% endmacro %}
