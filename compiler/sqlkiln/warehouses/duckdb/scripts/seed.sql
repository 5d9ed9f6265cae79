{% import "scripts/parts/relations.sql" as relations %}
{{ relations.save_settings(plan) -}}
{{ relations.opening(plan.pre_hooks + (plan.sql_header,)) -}}
{{ relations.drop_any("view", plan.relation) -}}
create or replace table {{ plan.relation.sql }} as
select
{% for name, type in plan.columns %}
{% set cell = "cells[%d]" % loop.index %}
  {{ cell if type | lower in ("varchar", "text") else "sqlkiln_cell(%s, null::%s, %s)" % (cell, type, name | literal) }} as {{ name | quote }}{{ "," if not loop.last }}
{% endfor %}
from sqlkiln_rows({{ plan.rows | json_rows }});
{{ relations.indexes(plan) -}}
{{ relations.comments(plan, "table", plan.columns | map("first") | list) -}}
{{ relations.statements(plan.post_hooks) -}}
{{ relations.closing(plan) -}}
