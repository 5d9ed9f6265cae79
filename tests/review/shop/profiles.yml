shop:
  target: prod
  outputs:
    prod: {type: postgres, dbname: shop, schema: analytics}
    dev: {type: duckdb, path: shop.duckdb, schema: analytics}
