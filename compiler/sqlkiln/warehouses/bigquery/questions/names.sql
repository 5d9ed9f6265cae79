select * from (
{{ query }}
) as sqlkiln_query where false limit 0
