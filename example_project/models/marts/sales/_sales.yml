models:
  - name: customers
    description: >
      One row for each account, with what it has bought. Other systems read this table, so a contract fixes
      its columns.
    config:
      contract:
        enforced: true
    columns:
      - name: customer_id
        description: The account's number.
        data_type: integer
        constraints:
          - type: not_null
          - type: primary_key
      - name: customer_name
        description: The name that the business trades under.
        data_type: text
        constraints:
          - type: not_null
      - name: business_type
        description: A café, a hotel, a grocer or an office.
        data_type: text
      - name: zone_name
        description: Where the van delivers.
        data_type: text
      - name: order_count
        description: How many orders the customer has placed.
        data_type: integer
      - name: last_ordered_on
        description: The day of the latest order. Empty if there has been none.
        data_type: date
      - name: lifetime_value
        description: The total of all the customer's orders, with delivery.
        data_type: numeric(12, 2)
        constraints:
          - type: check
            expression: lifetime_value >= 0

  - name: orders
    description: One row for each order that was not cancelled, with what it costs and what has been paid.
    columns:
      - name: order_id
        description: The order's number, which is also its invoice's.
        data_tests: [unique, not_null]
      - name: customer_id
        description: Who ordered.
      - name: status
        description: '{{ doc("order_status") }}'
      - name: ordered_on
        description: The day on which the order was taken.
      - name: delivered_on
        description: The day on which it was signed for. Empty until then.
      - name: due_on
        description: The last day to pay, by the customer's terms.
      - name: net_amount
        description: '{{ doc("net_amount") }}'
      - name: delivery_fee
        description: The fee of the customer's zone.
      - name: order_total
        description: The amount on the invoice.
      - name: paid_by_bank_transfer
        description: The part paid by bank transfer.
      - name: paid_by_card
        description: The part paid by card.
      - name: paid_by_direct_debit
        description: The part paid by direct debit.
      - name: amount_paid
        description: All that has been paid so far.
        data_tests:
          - within_range:
              name: no_order_is_overpaid
              arguments:
                lowest: 0
                highest: order_total
              config:
                # Each of these rows is a refund to make.
                store_failures: true
      - name: last_paid_on
        description: The day of the latest payment.

  - name: order_lines
    description: >
      One row for each product on each order, cancelled ones included. A run reads only the orders that have
      changed since the last.
    columns:
      - name: order_line_id
        description: The order's number and the line's, as in `1001-2`.
        data_tests: [unique, not_null]
      - name: order_id
        description: The order that the line is on.
      - name: status
        description: '{{ doc("order_status") }}'
      - name: sku
        description: '{{ doc("sku") }}'
      - name: bags
        description: How many bags were ordered.
        data_tests:
          - within_range:
              name: order_line_has_bags
              arguments:
                lowest: 1
      - name: grams
        description: The weight of those bags.
      - name: discount
        description: The bulk discount, or 0.
      - name: net_amount
        description: '{{ doc("net_amount") }}'
      - name: updated_at
        description: When the order last changed.

  - name: products
    description: The price list, with what each product has sold. A column added to `stg_products` appears here too.
    columns:
      - name: sku
        description: '{{ doc("sku") }}'
        data_tests: [unique]
      - name: coffee_name
        description: The name on the bag.
      - name: origin
        description: The country that grew the beans.
      - name: roast_level
        description: Light, medium or dark.
      - name: bag_grams
        description: The weight of one bag.
      - name: list_price
        description: Today's price of one bag.
      - name: bags_sold
        description: How many bags have been ordered.
      - name: net_amount
        description: '{{ doc("net_amount") }}'

  - name: price_changes
    description: Each price that a product has had, beside the one before it.
    columns:
      - name: sku
        description: '{{ doc("sku") }}'
      - name: changed_at
        description: When the price took effect.
      - name: previous_price
        description: The price until then. Empty for a product's first.
      - name: list_price
        description: The price from then on.
      - name: is_current
        description: Whether this is today's price.
