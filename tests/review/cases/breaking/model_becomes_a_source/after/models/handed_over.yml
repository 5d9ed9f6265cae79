sources:
  - name: analytics
    tables:
      - name: stg_customers
