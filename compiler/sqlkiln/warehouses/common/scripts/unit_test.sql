{% for table in tables %}
create temporary table {{ table.name }} as
{% if table.rows is none %}
{{ table.select | terminated }}
{% else %}
select {{ table.columns | join(', ') or '*' }} from {{ table.select }} limit 0;
{% for row in table.rows %}
insert into {{ table.name }} ({{ row.keys() | join(', ') }}) values ({{ row.values() | join(', ') }});
{% endfor %}
{% endif %}

{% endfor %}
{{ check }}

{% for table in tables %}
drop table {{ table.name }};
{% endfor %}
select 'pass' as status, '' as message;
