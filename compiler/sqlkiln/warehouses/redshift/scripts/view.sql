{% import "scripts/parts.sql" as parts %}
{% set create = "create view " ~ parts.staging(plan) ~ " as\n" %}
{% set create = create ~ ("(\n" ~ plan.select ~ "\n) with no schema binding" if plan.options.get("late_binding") else plan.select) %}
{{ parts.opening(plan, plan.pre_hooks) -}}
{% if plan.select | reads_session %}
call sqlkiln_run_with_constants({{ ("\n" ~ create ~ "\n") | dollar_quoted }});
{% else %}
{{ create | terminated }}
{% endif %}

{% if plan.contract %}
{{ parts.batch(plan, "select * from " ~ parts.staging(plan) ~ " limit 0") -}}
drop table sqlkiln_batch;
{% endif %}
{{ parts.publish(plan) -}}
{{ parts.closing(plan, plan.post_hooks) }}
