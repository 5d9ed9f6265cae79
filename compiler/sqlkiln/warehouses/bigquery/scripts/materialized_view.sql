{% include "scripts/view.sql" %}
