{% import "scripts/parts.sql" as parts %}
{% set table, meta = plan.relation.sql, plan.meta %}
{% set keys = plan.unique_key | operands %}
{% set now = "cast(sysdate as timestamp)" %}
{% set updated_at = plan.updated_at | operand if plan.updated_at else now %}
{% set id, valid_from, valid_to = meta.dbt_scd_id, meta.dbt_valid_from, meta.dbt_valid_to %}
{% set marks_deletes = plan.hard_deletes == "new_record" %}
{% set meta_names = parts.names([id, meta.dbt_updated_at, valid_from, valid_to] + [meta.dbt_is_deleted] * marks_deletes) %}
{% set is_current = "(%s is null or %s = %s)" % (valid_to, valid_to, plan.valid_to_current | operand) if plan.valid_to_current else valid_to ~ " is null" %}
{% set is_live = is_current ~ (" and coalesce(%s, 'False') <> 'True'" % meta.dbt_is_deleted if marks_deletes else "") %}
{% set keyed %}{% for key in keys %}{{ key }} as sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}{% endset %}
{% set same_key %}{% for key in keys %}{{ key }} = sqlkiln_key_{{ loop.index }}{{ " and " if not loop.last }}{% endfor %}{% endset %}
{% set key_names %}{% for key in keys %}sqlkiln_key_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}{% endset %}
{% set checked_names = plan.check_columns | operands | plain_names %}
{% set computed = plan.check_columns | operands | reject("in", checked_names) | list %}
{% set compared %}{{ keyed }}{% for expression in computed %}, {{ expression }} as sqlkiln_value_{{ loop.index }}{% endfor %}{% endset %}
{% set is_gone = "%s\n  and not exists (select 1 from (select %s from sqlkiln_batch) as incoming where %s)" % (is_live, keyed, same_key) %}
{% set other_id = "md5(%s || '|' || cast(%s as varchar))" % (id, now) %}

{% set body %}
declare
  sqlkiln_found bigint;
  sqlkiln_differs varchar(65535);
begin
create temp table sqlkiln_batch as
select
  *,
  md5({% for part in keys + [updated_at] %}coalesce(cast({{ part }} as varchar), ''){{ " || '|' || " if not loop.last }}{% endfor %}) as {{ id }},
  {{ updated_at }} as {{ meta.dbt_updated_at }},
  {{ updated_at }} as {{ valid_from }},
  coalesce(nullif({{ updated_at }}, {{ updated_at }}), {{ (plan.valid_to_current or "null") | embeddable }}) as {{ valid_to }}
{{- ",\n  cast('False' as varchar(5)) as " ~ meta.dbt_is_deleted if marks_deletes }}
from (
{{ plan.select }}
) as snapshot_query;

{{ parts.refuse(table ~ ": the query gives a row with a null unique_key (" ~ keys | join(", ") ~ ")",
  "select 1 from sqlkiln_batch where " ~ keys | join(" is null or ") ~ " is null") -}}
{{ parts.refuse(table ~ ": the query gives duplicate rows for unique_key (" ~ keys | join(", ") ~ ")",
  "select 1 from sqlkiln_batch group by " ~ keys | join(", ") ~ " having count(*) > 1") -}}
call sqlkiln_find({{ plan.relation | arguments }}, sqlkiln_found);
if sqlkiln_found is null then

{{ parts.table_from_batch(plan) -}}
{{ parts.publish(plan) }}
else

call sqlkiln_check_snapshot({{ table | literal }}, {{ meta_names }},
  {{ valid_from | stored_column | literal }}, {{ valid_to | stored_column | literal }}, {{ is_current | dollar_quoted }});
{% if plan.strategy == "check" %}
{% if checked_names or not computed %}
call sqlkiln_checked_values_differ({{ table | literal }}, {{ parts.names(checked_names) }}, {{ meta_names }}, sqlkiln_differs);
{% endif %}
{% for expression in computed %}
sqlkiln_differs := coalesce(sqlkiln_differs || ' or ', '') || {{ "coalesce(stored.{0} <> incoming.{0}, stored.{0} is not null or incoming.{0} is not null)".format("sqlkiln_value_" ~ loop.index) | literal }};
{% endfor %}
{% else %}
sqlkiln_differs := {{ "stored.{0} < incoming.{0} or stored.{0} is null and incoming.{0} is not null".format(meta.dbt_updated_at) | literal }};
{% endif %}
-- One version's start is another's end, so the table must have room for it in both columns.
update sqlkiln_batch set {{ valid_to }} = {{ valid_from }};
{{ parts.match_columns(plan, "append_new_columns") -}}
update sqlkiln_batch set {{ valid_to }} = {{ (plan.valid_to_current or "null") | embeddable }};


{% if plan.hard_deletes != "ignore" %}
-- Rows that the query no longer gives.
{% if marks_deletes %}
create temp table sqlkiln_gone as select * from {{ table }}
where {{ is_gone }};
update sqlkiln_gone set {{ id }} = {{ other_id }}, {{ meta.dbt_is_deleted }} = 'True',
  {{ meta.dbt_updated_at }} = greatest({{ now }}, {{ valid_from }}), {{ valid_from }} = greatest({{ now }}, {{ valid_from }});
{% endif %}
update {{ table }} set {{ valid_to }} = greatest({{ now }}, {{ valid_from }})
where {{ is_gone }};
{% if marks_deletes %}
insert into {{ table }} select * from sqlkiln_gone;
drop table sqlkiln_gone;
{% endif %}

{% endif %}
-- Only new versions stay in the batch.
execute {{ ("delete from sqlkiln_batch using (
  select %s
  from (select *, %s from sqlkiln_batch) as incoming
  join (select *, %s from %s where %s) as stored using (%s)
  where (" % (key_names, compared, compared, table, is_live, key_names)) | dollar_quoted }} || sqlkiln_differs || {{ (") is not true
) as unchanged where " ~ same_key) | dollar_quoted }};

-- A version never overlaps an earlier one, nor takes its id.
update sqlkiln_batch
set {{ valid_from }} = case when {{ valid_from }} >= sqlkiln_latest then {{ valid_from }} else {{ "sqlkiln_latest" if plan.hard_deletes == "ignore" else "greatest(%s, sqlkiln_latest)" % now }} end,
  {{ id }} = {{ other_id }}
from (
  select {{ keyed }}, max(greatest({{ valid_from }}, case when not {{ is_current }} then {{ valid_to }} end)) as sqlkiln_latest
  from {{ table }} group by {{ keys | join(", ") }}
) as history
where {{ same_key }} and coalesce({{ valid_from }}, sqlkiln_latest) <= sqlkiln_latest;

update {{ table }} set {{ valid_to }} = sqlkiln_starts
from (select {{ keyed }}, {{ valid_from }} as sqlkiln_starts from sqlkiln_batch) as incoming
where {{ same_key }} and {{ is_current }};
call sqlkiln_insert_batch({{ table | literal }});

end if;
drop table sqlkiln_batch;
end
{% endset %}
{{ parts.step(plan, body, plan.pre_hooks) -}}
{{ parts.closing(plan, plan.post_hooks) }}
