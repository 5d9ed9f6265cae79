{% include "heading.sql" %}
{% set begin = "" if managed else "begin isolation level read committed;" %}
{% include "steps.sql" %}

{% include "reset.sql" %}
