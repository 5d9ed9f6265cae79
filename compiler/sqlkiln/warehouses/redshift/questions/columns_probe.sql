{# LISTAGG cannot read the catalog, so this adds up a hash of each row. #}
select count(*) || ':' || coalesce(sum(strtol(substring(md5(place || ' ' || name || ' ' || type), 1, 10), 16)), 0) from (
{{ query }}
) as found
