{# Text does not coerce to other types here, so each cell is cast to the type that its column turns out to have. #}
{% for table in tables %}
create or replace temp table {{ table.name }} as
{% if table.rows is none %}
{{ table.select | terminated }}
{% else %}
select {{ table.columns | join(", ") or "*" }} from {{ table.select }} where false limit 0;
{% set names = table.rows | map("list") | sum(start=[]) | unique | list %}
{% if names %}
{% set insert %}
insert into {{ table.name }} ({{ names | join(", ") }})
select {% for name in names %}cast(c{{ loop.index }} as {{ ("typeof(any_value(" ~ name ~ "))") | slot }}){{ ", " if not loop.last }}{% endfor %}

from unnest(array<struct<{% for name in names %}c{{ loop.index }} string{{ ", " if not loop.last }}{% endfor %}>>[
{% for row in table.rows %}
{{ row | cells(names) | tuple_of }}{{ "," if not loop.last }}
{% endfor %}
])
{% endset %}
execute immediate (select {{ insert | dynamic }} from {{ table.name }});
{% endif %}
{% endif %}

{% endfor %}
{{ check }}
