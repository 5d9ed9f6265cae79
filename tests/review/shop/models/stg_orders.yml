models:
  - name: stg_orders
    columns:
      - name: id
        data_tests: [unique]
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [new, paid]}
