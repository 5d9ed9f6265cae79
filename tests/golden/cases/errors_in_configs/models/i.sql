select 1
{% if execute %}from {{ ref('taken') }}{% endif %}
