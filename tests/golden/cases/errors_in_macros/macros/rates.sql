{% macro rate(name) %}
  {% if name != 'vat' %}
    {{ exceptions.raise_compiler_error('no such rate: ' ~ name) }}
  {% endif %}
{% endmacro %}

{% macro forever(n) %}{{ forever(n + 1) }}{% endmacro %}
