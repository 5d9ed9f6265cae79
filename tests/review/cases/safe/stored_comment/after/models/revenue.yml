models:
  - name: revenue
    description: Money by customer.
    config:
      persist_docs: {relation: true}
    columns:
      - name: total
        data_tests: [not_null]
