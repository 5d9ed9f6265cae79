models:
  - name: stg_customers
    description: One row for each business with an account.
    columns:
      - name: customer_id
        description: The account's number.
        data_tests: [unique, not_null]
      - name: customer_name
        description: The name that the business trades under.
      - name: business_type
        description: A café, a hotel, a grocer or an office.
        data_tests:
          - accepted_values:
              name: business_type_is_known
              arguments:
                values: [cafe, hotel, grocer, office]
              config:
                # A new kind of customer is worth a look, but breaks nothing.
                severity: warn
      - name: zone_code
        description: Where the van delivers.
        data_tests:
          - relationships:
              name: customer_is_in_a_delivery_zone
              arguments:
                to: ref('delivery_zones')
                field: zone_code
      - name: payment_terms_days
        description: How many days after delivery an invoice falls due.
      - name: account_opened_on
        description: The day on which the account was approved.

  - name: stg_products
    description: One row for each coffee in each size of bag.
    columns:
      - name: sku
        description: '{{ doc("sku") }}'
        data_tests: [unique, not_null]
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
      - name: updated_at
        description: When the product last changed.

  - name: stg_orders
    description: One row for each order, cancelled ones included.
    columns:
      - name: order_id
        description: The order's number, which is also its invoice's.
        data_tests: [unique, not_null]
      - name: customer_id
        description: Who ordered.
        data_tests:
          - relationships:
              name: order_has_a_customer
              arguments:
                to: ref('stg_customers')
                field: customer_id
      - name: status
        description: '{{ doc("order_status") }}'
        data_tests:
          - accepted_values:
              name: order_status_is_known
              arguments:
                values: [placed, roasted, delivered, cancelled]
      - name: ordered_on
        description: The day on which the order was taken.
      - name: delivered_on
        description: The day on which it was signed for. Empty until then.
        data_tests:
          - not_null:
              name: delivered_order_has_a_date
              config:
                where: status = 'delivered'
      - name: updated_at
        description: When the order or one of its lines last changed.

  - name: stg_order_lines
    description: One row for each product on each order.
    columns:
      - name: order_id
        description: The order that the line is on.
      - name: line_number
        description: The line's place on the order, from 1.
      - name: sku
        description: '{{ doc("sku") }}'
        data_tests:
          - relationships:
              name: order_line_has_a_product
              arguments:
                to: ref('stg_products')
                field: sku
      - name: bags
        description: How many bags were ordered.
      - name: unit_price
        description: The price of one bag on the day of the order.

  - name: stg_payments
    description: One row for each payment. An order may be paid in parts.
    columns:
      - name: payment_id
        description: The payment's number.
        data_tests: [unique]
      - name: order_id
        description: The order that it pays for.
      - name: paid_on
        description: The day on which the money arrived.
      - name: payment_method
        description: One of the methods in the variable `payment_methods`.
        data_tests:
          - accepted_values:
              name: payment_method_is_known
              arguments:
                values: "{{ var('payment_methods') }}"
      - name: amount
        description: How much arrived.

  - name: stg_roast_batches
    description: One row for each batch through the roaster.
    columns:
      - name: batch_code
        description: The code that is stamped on the batch's bags.
        data_tests: [unique]
      - name: roasted_on
        description: The day of the roast.
      - name: coffee_name
        description: The coffee that was roasted.
      - name: green_grams
        description: The weight that went in.
      - name: roasted_grams
        description: The weight that came out.
