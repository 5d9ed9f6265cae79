{# The setup and the scripts, for a tool that stops at the first error. `begin` is empty if the tool opens transactions. #}
{% for script in (release.setup,) + release.scripts %}

-- {{ script.file | comment_text }}
{% if begin and (loop.first if release.atomic else script.transaction) %}
{{ begin }}
{% endif %}
{{ script.sql }}
{% if (begin and loop.last) if release.atomic else script.transaction %}
commit;
{% endif %}
{% endfor %}
