{% macro redshift__current_timestamp() %}getdate(){% endmacro %}
{% macro redshift__current_timestamp_backcompat() %}getdate(){% endmacro %}
{% macro redshift__current_timestamp_in_utc_backcompat() %}getdate(){% endmacro %}

{% macro redshift__dateadd(datepart, interval, from_date_or_timestamp) -%}
{{ dbt.default__dateadd(datepart, interval, from_date_or_timestamp) }}
{%- endmacro %}
{% macro redshift__datediff(first_date, second_date, datepart) -%}
{{ dbt.default__datediff(first_date, second_date, datepart) }}
{%- endmacro %}

{# Whole numbers from 0, below `count`. GENERATE_SERIES runs only on the leader node, so these are made of digits. #}
{% macro redshift_steps(count) -%}
{%- set places = range(9) -%}
with spine_digits as ({% for digit in range(10) %}select {{ digit }} as digit{{ ' union all ' if not loop.last }}{% endfor %}),
    spine_span as (select {{ count }} as steps)
    select step from spine_span, (
        select {% for place in places %}d{{ place }}.part{{ ' + ' if not loop.last }}{% endfor %} as step
        from
        {%- for place in places %}
            (select distinct digit * {{ 10 ** place }} as part from spine_digits, spine_span where digit * {{ 10 ** place }} < steps) as d{{ place }}{{ ',' if not loop.last }}
        {%- endfor %}
    ) as spine_numbers
    where step < steps
{%- endmacro %}

{% macro redshift__generate_series(upper_bound) %}
select cast(step + 1 as double precision) as generated_number
from (
    {{ dbt.redshift_steps(upper_bound) }}
) as series
order by generated_number
{% endmacro %}

{% macro redshift__date_spine(datepart, start_date, end_date) %}
select date_{{ datepart }}
from (
    select {{ dbt.dateadd(datepart, 'step', start_date) }} as date_{{ datepart }}
    from (
    {{ dbt.redshift_steps(dbt.datediff(start_date, end_date, datepart)) }}
    ) as spine_steps
) as spine_periods
where date_{{ datepart }} <= {{ end_date }}
{% endmacro %}
