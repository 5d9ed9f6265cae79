select md5(array_to_string(array(
select to_json(sqlkiln_answer.*)::text collate "C" from (
{{ query }}
) sqlkiln_answer{{ '' if ordered else ' order by 1' }}
), chr(10)))
