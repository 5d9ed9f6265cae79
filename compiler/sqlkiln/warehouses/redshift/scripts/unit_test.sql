{% for table in tables %}
{% if table.rows is none %}
create temp table {{ table.name }} as
{{ table.select | terminated }}
{% else %}
create temp table {{ table.name }} as select {{ table.columns | join(", ") or "*" }} from {{ table.select }} limit 0;
call sqlkiln_widen_text({{ table.name | literal }});
{% for row in table.rows %}
insert into {{ table.name }} ({{ row.keys() | join(", ") }}) values ({{ row.values() | join(", ") }});
{% endfor %}
{% endif %}

{% endfor %}
{{ check }}

drop table {{ tables | map(attribute="name") | join(", ") }};
select 'pass' as status, '' as message;
