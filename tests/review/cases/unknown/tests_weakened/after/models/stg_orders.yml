models:
  - name: stg_orders
    columns:
      - name: id
        data_tests:
          - unique:
              config: {severity: warn, where: id > 1}
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [new, paid, lost]}
