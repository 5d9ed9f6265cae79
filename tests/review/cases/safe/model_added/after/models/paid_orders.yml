models:
  - name: paid_orders
    columns:
      - name: id
        data_tests: [unique]
