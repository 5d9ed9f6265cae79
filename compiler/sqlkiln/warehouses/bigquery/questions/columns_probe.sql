select coalesce(to_hex(md5(string_agg(concat(name, ' ', type), ', ' order by place))), 'missing') from (
{{ query }}
) as found
