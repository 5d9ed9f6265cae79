{# Redshift has no value for a whole row, so each column is hashed by its place. #}
select count(*) || ':' || coalesce(sum(strtol(substring(md5(
{%- for place in range(1, width + 1) %}coalesce(fnv_hash(c{{ place }}), 0) || ','{{ " || " if not loop.last }}{% endfor -%}
), 1, 10), 16)), 0) from (
{{ query }}
) as sqlkiln_answer ({% for place in range(1, width + 1) %}c{{ place }}{{ ", " if not loop.last }}{% endfor %})
