{# A later run of a snapshot. sqlkiln_batch holds each source row as it would be stored if it were new. #}
{% import "scripts/parts/batches.sql" as batches %}
{% import "scripts/parts/relations.sql" as relations %}
{% set columns, now = "sqlkiln_chosen" | slot, "sqlkiln_clock" | slot %}

{% macro is_current(plan) -%}
({{ plan.meta.dbt_valid_to }} is null{{ " or " ~ plan.meta.dbt_valid_to ~ " = (" ~ plan.valid_to_current | embeddable ~ ")" if plan.valid_to_current }})
{%- endmacro %}

{% macro is_live(plan) -%}
{{ is_current(plan) }}{{ " and " ~ plan.meta.dbt_is_deleted ~ " is distinct from 'True'" if plan.hard_deletes == "new_record" }}
{%- endmacro %}

{% macro same_key(keys) %}{% for key in keys %}({{ key }}) = sqlkiln_key_{{ loop.index }}{{ " and " if not loop.last }}{% endfor %}{% endmacro %}

{% macro fresh_id(plan) %}to_hex(md5(concat({{ plan.meta.dbt_scd_id }}, '|{{ "cast(sqlkiln_now as string)" | slot }}'))){% endmacro %}

{# A row for each key that starts or ends a version. The union gives both sides one type before they are compared. #}
{% macro changes(plan, keys) %}
{% set meta, checks = plan.meta, plan.check_columns | expressions %}
{% set checked = meta.dbt_updated_at if plan.strategy == "timestamp" else batches.numbered(checks, "check") or columns %}
create or replace temp table sqlkiln_changes as
select *, if(sqlkiln_own >= coalesce(sqlkiln_latest, sqlkiln_own), sqlkiln_own, greatest(coalesce({{ now }}, sqlkiln_latest), coalesce(sqlkiln_latest, {{ now }}))) as sqlkiln_at
from (
  select {{ batches.numbers(keys) }},
    countif(sqlkiln_side = 'batch') > 0 as sqlkiln_in_batch,
    countif(sqlkiln_side = 'live') > 0 as sqlkiln_is_live,
{% if plan.strategy == "timestamp" %}
    coalesce(max(if(sqlkiln_side = 'batch', {{ checked }}, null)) > max(if(sqlkiln_side = 'live', {{ checked }}, null)), countif(sqlkiln_side = 'batch' and {{ checked }} is not null) > 0) as sqlkiln_differs,
{% else %}
    count(distinct if(sqlkiln_side = 'past', null, to_json_string(struct({{ batches.numbers(checks, "check") or columns }})))) > 1 as sqlkiln_differs,
{% endif %}
    count(sqlkiln_id) > count(distinct sqlkiln_id) as sqlkiln_id_is_taken,
    max(if(sqlkiln_side = 'batch', sqlkiln_start, null)) as sqlkiln_own,
    max(if(sqlkiln_side = 'batch', null, sqlkiln_start)) as sqlkiln_last_start,
    max(if(sqlkiln_side = 'batch', null, sqlkiln_end)) as sqlkiln_latest
  from (
    select {{ batches.numbered(keys) }}, {{ checked }}, {{ meta.dbt_scd_id }} as sqlkiln_id, 'batch' as sqlkiln_side, {{ meta.dbt_valid_from }} as sqlkiln_start, {{ meta.dbt_valid_from }} as sqlkiln_end
    from sqlkiln_batch
    union all
    select {{ batches.numbered(keys) }}, {{ checked }}, {{ meta.dbt_scd_id }}, if({{ is_live(plan) }}, 'live', 'past'), {{ meta.dbt_valid_from }}, if({{ is_current(plan) }}, {{ meta.dbt_valid_from }}, {{ meta.dbt_valid_to }})
    from {{ plan.relation.sql }} as DBT_INTERNAL_DEST where {{ batches.any_partition(plan) }})
  group by {{ batches.numbers(keys) }})
where sqlkiln_in_batch and (sqlkiln_differs or not sqlkiln_is_live{{ gained_a_check(plan) }})
{{- " or sqlkiln_is_live and not sqlkiln_in_batch" if plan.hard_deletes != "ignore" }}
{% endmacro %}

{# As in dbt, a checked column that is new to the table makes every row a new version. #}
{% macro gained_a_check(plan) -%}
{% if plan.strategy == "check" %}
{% set gained %}
{% for check in plan.check_columns | expressions %}strpos(lower(sqlkiln_add), {{ check | unquoted | lower | quote | literal }}) > 0{{ " or " if not loop.last }}
{%- else %}sqlkiln_add is not null{% endfor %}
{% endset %}
{{ ("if(" ~ gained ~ ", ' or true', '')") | slot }}
{%- endif %}
{%- endmacro %}

{% macro insert(plan, keys, is_deletion) %}
{% set meta = plan.meta %}
{% set marks = plan.hard_deletes == "new_record" %}
insert into {{ plan.relation.sql }} ({{ columns }}, {{ meta.dbt_scd_id }}, {{ meta.dbt_updated_at }}, {{ meta.dbt_valid_from }}, {{ meta.dbt_valid_to }}{{ ", " ~ meta.dbt_is_deleted if marks }})
{% if is_deletion %}
select {{ columns }}, {{ fresh_id(plan) }}, sqlkiln_at, sqlkiln_at, {{ (plan.valid_to_current or "null") | embeddable }}, 'True'
from {{ plan.relation.sql }} as DBT_INTERNAL_DEST join sqlkiln_changes on {{ same_key(keys) }}
where not sqlkiln_in_batch and {{ is_live(plan) }} and {{ batches.any_partition(plan) }}
{% else %}
select {{ columns }}, if(sqlkiln_id_is_taken, {{ fresh_id(plan) }}, {{ meta.dbt_scd_id }}), {{ meta.dbt_updated_at }}, sqlkiln_at, {{ meta.dbt_valid_to }}{{ ", " ~ meta.dbt_is_deleted if marks }}
from sqlkiln_batch join sqlkiln_changes on {{ same_key(keys) }}
{% endif %}
{% endmacro %}

{% macro record(plan, keys) %}
{% set meta = plan.meta %}
{% set own = [meta.dbt_scd_id, meta.dbt_updated_at, meta.dbt_valid_from, meta.dbt_valid_to] + ([meta.dbt_is_deleted] if plan.hard_deletes == "new_record" else []) %}
{{ batches.variables() -}}
declare sqlkiln_time_type string default (
  select data_type from {{ plan.relation | catalog("COLUMNS") }}
  where table_name = {{ plan.relation.name | literal }} and lower(column_name) = {{ meta.dbt_valid_from | unquoted | lower | literal }});
declare sqlkiln_clock string default if(
  sqlkiln_time_type in ('TIMESTAMP', 'DATETIME', 'DATE'), format('cast(timestamp "%s" as %s)', cast(sqlkiln_now as string), sqlkiln_time_type), 'null');
{{ batches.match_columns(plan.relation, "append_new_columns", "format('`%s`', name)", "not " ~ batches.names_in(own), own) -}}
execute immediate {{ changes(plan, keys) | bound(plan.sql_header) | dynamic }};
if sqlkiln_clock != 'null' and exists (
  select 1 from sqlkiln_changes
  where sqlkiln_latest > sqlkiln_last_start and cast(sqlkiln_latest as string) > cast(date_add(current_date(), interval 2 day) as string)) then
  {{ relations.fail("Rows of " ~ plan.relation.sql ~ " end in the future, but not at its dbt_valid_to_current. Update those rows, or the config.") }}
end if;
begin transaction;
{% if plan.hard_deletes == "new_record" %}
execute immediate {{ insert(plan, keys, true) | bound(plan.sql_header) | dynamic }};
{% endif %}
update {{ plan.relation.sql }} as DBT_INTERNAL_DEST set {{ meta.dbt_valid_to }} = sqlkiln_at
from sqlkiln_changes
where {{ same_key(keys) }} and {{ is_current(plan) }}
{{- " and (sqlkiln_in_batch or " ~ meta.dbt_is_deleted ~ " is distinct from 'True')" if plan.hard_deletes == "new_record" }} and {{ batches.any_partition(plan) }};
execute immediate {{ insert(plan, keys, false) | bound(plan.sql_header) | dynamic }};
commit transaction;
{% endmacro %}
