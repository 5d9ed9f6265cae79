{# A subquery keeps its order only where ARRAY reads it directly. #}
{% if ordered and query | as_structs %}
select to_hex(md5(to_json_string(array(
{{ query | as_structs }}
))))
{% else %}
select to_hex(md5(coalesce(string_agg(sqlkiln_row, '\n' order by sqlkiln_row), ''))) from (
select to_json_string(sqlkiln_answer) as sqlkiln_row from (
{{ query }}
) as sqlkiln_answer)
{% endif %}
