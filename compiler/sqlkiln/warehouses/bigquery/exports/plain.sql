{% include "heading.sql" %}

-- One job, which stops at its first error. BigQuery refuses a job whose text is over 1 MB, before it runs any of it.
{{ release.setup.sql }}
{% for script in release.scripts %}

-- Step {{ loop.index }} of {{ loop.length }}: {{ script.file | comment_text }}
begin
{{ script.sql }}
end;
{% endfor %}
