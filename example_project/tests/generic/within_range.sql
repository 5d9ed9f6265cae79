{% test within_range(model, column_name, lowest, highest=none) %}
select *
from {{ model }}
where {{ column_name }} < {{ lowest }}
{%- if highest is not none %}
    or {{ column_name }} > {{ highest }}
{%- endif %}
{% endtest %}
