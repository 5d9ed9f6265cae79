models:
  - name: order_ids
    config:
      materialized: table
      contract: {enforced: false}
    columns:
      - name: id
        data_type: integer
        constraints: [{type: not_null}]
