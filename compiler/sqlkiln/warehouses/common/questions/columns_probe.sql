select md5(coalesce(string_agg(name || ' ' || type, ', ' order by place), '')) from (
{{ query }}
) found
