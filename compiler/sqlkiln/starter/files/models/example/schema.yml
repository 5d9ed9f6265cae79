version: 2

models:
  - name: my_first_dbt_model
    description: Two rows to start from.
    columns:
      - name: id
        description: Tells one row from another.
        data_tests: [unique, not_null]

  - name: my_second_dbt_model
    description: The first of those rows.
    columns:
      - name: id
        data_tests: [unique, not_null]
