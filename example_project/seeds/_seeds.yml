seeds:
  - name: delivery_zones
    description: The van's rounds. This file is their only record, so edit it here.
    config:
      column_types:
        route_code: text
        delivery_fee: numeric(12, 2)
    columns:
      - name: zone_code
        description: The code that the order system gives the zone.
        data_tests: [unique, not_null]
      - name: zone_name
        description: What the drivers call it.
      - name: route_code
        description: The round that serves the zone. Neighbouring zones share one.
      - name: delivery_day
        description: The weekday of that round.
      - name: delivery_fee
        description: Charged once on each order.

  - name: raw_customers
    description: Sample data for the source `order_system.customers`.
  - name: raw_products
    description: Sample data for the source `order_system.products`.
  - name: raw_orders
    description: Sample data for the source `order_system.orders`.
  - name: raw_order_lines
    description: Sample data for the source `order_system.order_lines`.
  - name: raw_payments
    description: Sample data for the source `order_system.payments`.
  - name: raw_roast_log
    description: Sample data for the source `roaster.batches`.
