{% include "heading.sql" %}

-- One job, which stops at its first error. BigQuery refuses a job whose text is over 1 MB, before it runs any of it.
{% if release.atomic %}
select error('BigQuery cannot create tables in a transaction, so this export cannot be atomic. Export it without --atomic.');
begin
{% endif %}
{{ release.setup.sql }}
{% for script in release.scripts %}

-- Step {{ loop.index }} of {{ loop.length }}: {{ script.file | comment_text }}
begin
{{ script.sql }}
end;
{% endfor %}
{{ "end;" if release.atomic }}
