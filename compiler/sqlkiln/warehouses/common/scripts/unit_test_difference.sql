select 'unexpected' as difference, * from (select {{ columns }} from {{ actual }} except all select {{ columns }} from {{ expected }}) extra
union all
select 'missing' as difference, * from (select {{ columns }} from {{ expected }} except all select {{ columns }} from {{ actual }}) lacking
