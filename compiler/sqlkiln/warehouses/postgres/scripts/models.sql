{% if models %}
{% set body %}

begin
perform set_config('sqlkiln.models', array[
{% for model in models %}
  {{ model | literal }},
{% endfor %}
  null]::text, false);
end
{% endset %}
-- A view of one of these names may be detached until its own step. Any other view is kept, or the step fails.
do {{ body | dollar_quoted("models") }};
{% endif %}
