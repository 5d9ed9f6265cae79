models:
  - name: order_ids
    config:
      materialized: table
      contract: {enforced: true}
    columns:
      - name: id
        data_type: integer
