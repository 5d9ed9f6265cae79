{% macro postgres__any_value(expression) %}min({{ expression }}){% endmacro %}

{# An interval has no quarters. #}
{% macro postgres__dateadd(datepart, interval, from_date_or_timestamp) -%}
{%- set step = '3 month' if datepart | lower == 'quarter' else '1 ' ~ datepart -%}
({{ from_date_or_timestamp }} + interval '{{ step }}' * ({{ interval }}))
{%- endmacro %}

{# Counts the boundaries that lie between the two; a week starts on Sunday. Only days are an integer, as in dbt. #}
{% macro postgres__datediff(first_date, second_date, datepart) -%}
{%- set part = datepart | lower -%}
{%- set first, second = '(' ~ first_date ~ ')', '(' ~ second_date ~ ')' -%}
{%- set per_year = {'year': 1, 'quarter': 4, 'month': 12} -%}
{%- set per_second = {'hour': '/ 3600', 'minute': '/ 60', 'second': '', 'millisecond': '* 1000', 'microsecond': '* 1000000'} -%}
{%- if part == 'day' -%}
({{ second }}::date - {{ first }}::date)
{%- elif part == 'week' -%}
((date_trunc('week', {{ second }}::date + interval '1 day')::date - date_trunc('week', {{ first }}::date + interval '1 day')::date) / 7)
{%- elif part in per_year -%}
({{ '(' if part != 'year' }}date_part('year', {{ second }}::date) - date_part('year', {{ first }}::date)
{%- if part != 'year' %}) * {{ per_year[part] }} + date_part('{{ part }}', {{ second }}::date) - date_part('{{ part }}', {{ first }}::date){% endif %})
{%- elif part in per_second -%}
(extract(epoch from date_trunc('{{ part }}', {{ second }}::timestamp) - date_trunc('{{ part }}', {{ first }}::timestamp)) {{ per_second[part] }})::double precision
{%- else -%}
{{ exceptions.raise_compiler_error('datediff cannot count in "' ~ datepart ~ '" on PostgreSQL') }}
{%- endif -%}
{%- endmacro %}

{# Double precision is the type that dbt gives these numbers here. #}
{% macro postgres__generate_series(upper_bound) %}
select step::double precision as generated_number from generate_series(1, {{ upper_bound }}) as series (step)
{% endmacro %}
