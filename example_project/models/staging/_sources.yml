# The sources are this project's own seeds. sqlkiln loads seeds first; for dbt, which does not,
# each staging model names its seed in a depends_on comment.
sources:
  - name: order_system
    description: The nightly export of the system that takes orders and sends invoices.
    schema: "{{ target.schema }}_raw"
    tables:
      - name: customers
        identifier: raw_customers
        description: Businesses that hold an account.
      - name: products
        identifier: raw_products
        description: The price list as it stands today.
      - name: orders
        identifier: raw_orders
        description: Orders, each updated in place as it moves along.
        config:
          loaded_at_field: updated_at
          freshness:
            warn_after: {count: 3, period: day}
        data_tests:
          - bean_counter.same_row_count:
              name: staging_keeps_every_order
              arguments:
                compare_to: ref('stg_orders')
        columns:
          - name: status
            description: '{{ doc("order_status") }}'
          - name: updated_at
            description: When the order or one of its lines last changed.
      - name: order_lines
        identifier: raw_order_lines
        description: The bags on each order, at that day's price.
      - name: payments
        identifier: raw_payments
        description: Money received, matched to orders.

  - name: roaster
    description: The log that the roasting machine keeps.
    schema: "{{ target.schema }}_raw"
    tables:
      - name: batches
        identifier: raw_roast_log
        description: Each batch, weighed in and weighed out.
