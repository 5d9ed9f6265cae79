{# BigQuery drops the order of a subquery, so a change of order alone goes unseen. #}
select to_hex(md5(coalesce(string_agg(sqlkiln_row, '\n' order by sqlkiln_row), ''))) from (
select to_json_string(sqlkiln_answer) as sqlkiln_row from (
{{ query }}
) as sqlkiln_answer)
