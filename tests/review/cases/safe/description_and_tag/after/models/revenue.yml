models:
  - name: revenue
    description: Money by customer.
    config: {tags: [daily]}
    columns:
      - name: total
        data_tests: [not_null]
