select status, message from pg_temp.freshness_result({{ plan.name | literal }}, (
{{ plan.select }}
)
{%- for label, age in [("warn_after", plan.warn_after), ("error_after", plan.error_after)] if age -%}
, {{ label }} => {{ (age[0] ~ " " ~ age[1]) | literal }}
{%- endfor %});
