{# A subquery's order is not defined, so the fingerprint cannot hold the order of the rows. #}
select count(*) || ' ' || hash_agg(*) from (
{{ query }}
) as sqlkiln_answer
