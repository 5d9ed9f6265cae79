select {{ adapter.get_columns_in_relation(ref('c_bad_jinja')) | length }}
