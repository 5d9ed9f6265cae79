name: shop
profile: shop
models:
  shop:
    +unique_keys: id
    martz:
      +materialized: table
