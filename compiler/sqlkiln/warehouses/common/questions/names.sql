select sqlkiln_query.* from (select 1) one_row left join (
{{ query }}
) sqlkiln_query on false
