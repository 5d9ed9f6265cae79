select md5(coalesce(string_agg(line, chr(10) order by {{ 'place' if ordered else 'line' }}), '')) from (
select sqlkiln_answer::varchar as line, row_number() over () as place from (
{{ query }}
) sqlkiln_answer)
