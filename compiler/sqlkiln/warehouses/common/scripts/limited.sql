select * from (
{{ select }}
) as all_rows limit {{ limit }}
