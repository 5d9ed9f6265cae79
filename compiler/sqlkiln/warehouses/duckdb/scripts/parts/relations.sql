{# Statements that several kinds of relation share. Each macro gives whole lines, or nothing. #}

{% macro statements(texts) %}
{% for text in texts if text %}
{{ text | terminated }}
{% endfor %}
{% endmacro %}

{# The script restores the search path after each conditional statement, so it must note the author's own. #}
{% macro opening(texts) %}
{{ statements(texts) -}}
{% if texts | changes_path %}
set variable sqlkiln_search_path = sqlkiln_current_path();
{% endif %}
{% endmacro %}

{% macro save_settings(plan) %}
{% for setting in plan | changed_settings %}
set variable sqlkiln_saved_{{ loop.index }} = {{ setting.value }};
{% endfor %}
{% endmacro %}

{# What follows the post-hooks. #}
{% macro closing(plan) %}
{{ create_indexes(plan) if plan.post_hooks | alters_table -}}
{% for setting in plan | changed_settings %}
set {{ setting.target }} = getvariable('sqlkiln_saved_{{ loop.index }}');
{% endfor %}
{% endmacro %}

{% macro guard(check, condition="") %}
select error({{ check.message | literal }})
where {{ condition ~ " and " if condition }}{{ check.expected | literal }} is distinct from (
{{ check.probe }}
);
{% endmacro %}

{% macro existed(kind, relation, macro="sqlkiln_replaces") %}
{{ macro }}('{{ kind }}', {{ (relation.schema ~ "." ~ relation.name) | literal }}{{ ", " ~ relation.database | literal if relation.database }})
{%- endmacro %}

{% macro drop_if(condition, kind, relation) %}
{% if relation.database %}
set search_path = sqlkiln_path_if({{ condition }}, {{ relation.database | literal }}, {{ relation.schema | literal }});
drop {{ kind }} if exists {{ relation.name | quote }};
{% else %}
set search_path = sqlkiln_path_if({{ condition }});
drop {{ kind }} if exists {{ relation.sql }};
{% endif %}
set search_path = getvariable('sqlkiln_search_path');
{% endmacro %}

{% macro drop_any(kind, relation) %}
set variable sqlkiln_was_{{ kind }} = {{ existed(kind, relation) }};
{{ drop_if("getvariable('sqlkiln_was_" ~ kind ~ "')", kind, relation) -}}
{% endmacro %}

{# Where the batch needs other columns or types than the table has, the table is written anew. #}
{% macro reshape(relation) %}
create temp table sqlkiln_history as from sqlkiln_reshaped({{ relation.sql | literal }});
set variable sqlkiln_is_reshaped = sqlkiln_columns_changed();
{{ drop_if("getvariable('sqlkiln_is_reshaped')", "table", relation) -}}
create table if not exists {{ relation.sql }} as from sqlkiln_history;
drop table sqlkiln_history;
{% endmacro %}

{% macro sibling(relation, name) %}
{{ relation.database | quote ~ "." if relation.database }}{{ relation.schema | quote }}.{{ name | quote }}
{%- endmacro %}

{# A table with an index cannot be altered, so its indexes wait for a post-hook that does that. #}
{% macro indexes(plan) %}
{{ create_indexes(plan) if not plan.post_hooks | alters_table -}}
{% endmacro %}

{% macro create_indexes(plan) %}
{% for index in plan.options.get("indexes", ()) %}
create {{ "unique " if index.unique }}index if not exists {{ plan.relation | derived_name(index) | quote }} on {{ plan.relation.sql }} ({{ index.columns | join(", ") }});
{% endfor %}
{% endmacro %}

{% macro comments(plan, kind, known_columns=none) %}
{% set relation = plan.relation %}
{% set known_columns = plan.contract.columns | map(attribute="name") | list if plan.contract else known_columns %}
{% if plan.comment is not none %}
comment on {{ kind }} {{ relation.sql }} is {{ plan.comment | comment_literal }};
{% endif %}
{% if known_columns %}
{% set known_columns = known_columns | map("lower") | list %}
{% for name, text in plan.column_comments.items() if name | lower in known_columns %}
comment on column {{ relation.sql }}.{{ name | quote }} is {{ text | comment_literal }};
{% endfor %}
{% elif plan.column_comments %}
{% set database = relation.database | quote ~ "." if relation.database else "" %}
{% set schema = relation | derived_name("comments") %}
-- The comment of a column that {{ relation.name | comment_text }} lacks goes to a stand-in.
create schema {{ database }}{{ schema | quote }};
create view {{ database }}{{ schema | quote }}.{{ relation.name | quote }} as select {% for name in plan.column_comments | unique %}0 as {{ name | quote }}{{ ", " if not loop.last }}{% endfor %};
set variable sqlkiln_paths = sqlkiln_comment_paths({{ relation.sql | literal }}, {{ relation.database | literal }}, {{ relation.schema | literal }}, {{ schema | literal }});
{% for name, text in plan.column_comments.items() %}
set search_path = sqlkiln_path_to_column({{ name | literal }});
comment on column {{ relation.name | quote }}.{{ name | quote }} is {{ text | comment_literal }};
{% endfor %}
set search_path = sqlkiln_path_if(true{{ ", %s, %s" % (relation.database | literal, relation.schema | literal) if database }});
drop view {{ database }}{{ schema | quote }}.{{ relation.name | quote }};
drop schema {{ schema | quote }};
{% if database %}
set search_path = getvariable('sqlkiln_search_path');
{% endif %}
{% endif %}
{% endmacro %}
