seeds:
  - name: plans
    columns:
      - name: code
        data_tests:
          - unique: {config: {store_failures: true}}
          - accepted_values: {arguments: {values: [007, 010]}, config: {severity: warn, limit: 10}}
