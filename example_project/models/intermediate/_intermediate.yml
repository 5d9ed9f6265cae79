models:
  - name: int_priced_lines
    description: Order lines with their weight, their price and the bulk discount.
    columns:
      - name: grams
        description: The weight of all the line's bags.
      - name: gross_amount
        description: The price of those bags before any discount.
      - name: discount
        description: Taken off a line that weighs `bulk_grams` or more, and rounded to the cent.

  - name: int_order_payments
    description: What has been paid on each order, in all and by method.
    columns:
      - name: amount_paid
        description: The sum of the order's payments.
      - name: last_paid_on
        description: The day of the latest one.
