select coalesce(min(kind), 'missing') from (
{{ query }}
) found
