models:
  - name: revenue
    columns:
      - name: total
        data_tests: [not_null]
