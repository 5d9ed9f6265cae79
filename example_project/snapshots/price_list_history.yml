snapshots:
  - name: price_list_history
    description: Every version of every product. The order system keeps only the current price.
    relation: ref('stg_products')
    config:
      schema: history
      unique_key: sku
      strategy: timestamp
      updated_at: updated_at
    columns:
      - name: sku
        description: '{{ doc("sku") }}'
        data_tests:
          - not_null
          - unique:
              name: one_current_price_for_each_product
              config:
                where: dbt_valid_to is null
      - name: list_price
        description: The price of one bag while this version held.
