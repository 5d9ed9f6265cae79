{% include "heading.sql" %}

{% if release.atomic %}
select cast('sqlkiln: Snowflake commits each DDL statement, so no export can be atomic. Export without --atomic.' as integer);
{% else %}
-- Apply it with a client that stops at the first error, such as: snowsql -o exit_on_error=true -f FILE

{{ release.setup.sql }}
{% for script in release.scripts %}

-- Step {{ loop.index }} of {{ loop.length }}: {{ script.file | comment_text }}
{{ script.sql }}
{% endfor %}
{% endif %}
