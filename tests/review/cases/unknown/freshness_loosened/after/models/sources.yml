sources:
  - name: crm
    tables:
      - name: customers
        config:
          loaded_at_field: loaded_at
          freshness:
            error_after: {count: 2, period: day}
