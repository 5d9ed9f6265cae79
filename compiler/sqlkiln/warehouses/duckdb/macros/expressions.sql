{% macro duckdb__type_float() -%}
{{ return('DOUBLE' if adapter.behavior.duckdb_float_as_double else 'float') }}
{%- endmacro %}

{% macro duckdb__safe_cast(field, type) %}try_cast({{ field }} as {{ type }}){% endmacro %}

{% macro duckdb__any_value(expression) %}first({{ expression }}){% endmacro %}

{% macro duckdb__date(year, month, day) %}make_date({{ year }}, {{ month }}, {{ day }}){% endmacro %}

{# A part that is not there is NULL, where split_part gives an empty string. #}
{% macro duckdb__split_part(string_text, delimiter_text, part_number) -%}
string_split({{ string_text }}, {{ delimiter_text }})[{{ part_number }}]
{%- endmacro %}

{% macro duckdb__dateadd(datepart, interval, from_date_or_timestamp) -%}
({{ from_date_or_timestamp }} + interval '1 {{ datepart }}' * cast({{ interval }} as bigint))
{%- endmacro %}

{# Counts the boundaries that lie between the two; a week starts on Sunday. #}
{% macro duckdb__datediff(first_date, second_date, datepart) -%}
{%- if datepart | lower == 'week' -%}
(date_diff('day', date_trunc('week', ({{ first_date }})::timestamp + interval '1 day'), date_trunc('week', ({{ second_date }})::timestamp + interval '1 day')) // 7)
{%- else -%}
date_diff('{{ datepart }}', ({{ first_date }})::timestamp, ({{ second_date }})::timestamp)
{%- endif -%}
{%- endmacro %}
