sources:
  - name: crm
    schema: crm_v2
    tables:
      - name: customers
        config:
          loaded_at_field: loaded_at
          freshness:
            error_after: {count: 12, period: hour}
