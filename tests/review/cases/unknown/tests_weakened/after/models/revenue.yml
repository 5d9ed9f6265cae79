models:
  - name: revenue
    columns:
      - name: total
        data_tests:
          - not_null:
              config: {error_if: '>10'}
