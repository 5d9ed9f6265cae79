{% import "scripts/parts.sql" as parts %}
{% set has_json = plan.columns | map("last") | map("is_semi_structured") | select | list %}
{{ parts.opening(plan) }}
create or replace temporary table sqlkiln_batch (
{% for name, type in plan.columns %}
  {{ name | quote }} {{ type }}{{ "," if not loop.last }}
{% endfor %}
);
{% for values in plan.rows | value_lists %}

{% if has_json %}
insert into sqlkiln_batch
select {% for name, type in plan.columns %}{{ "cast(parse_json(column%d) as %s)" % (loop.index, type) if type | is_semi_structured else "column%d" % loop.index }}{{ ", " if not loop.last }}{% endfor %} from (values
{{ values }});
{% else %}
insert into sqlkiln_batch values
{{ values }};
{% endif %}
{% endfor %}

{{ parts.make_way(plan) }}{{ parts.create_table_from(plan, "sqlkiln_batch") }}{{ parts.closing(plan) }}
