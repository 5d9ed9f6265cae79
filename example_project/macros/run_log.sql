{% macro create_run_log() -%}
create table if not exists {{ target.schema }}_audit.run_log (
    invocation_id text,
    started_at timestamp with time zone,
    target_name text
)
{%- endmacro %}

{% macro write_run_log() -%}
insert into {{ target.schema }}_audit.run_log (invocation_id, started_at, target_name)
values ('{{ invocation_id }}', '{{ run_started_at }}', '{{ target.name }}')
{%- endmacro %}
