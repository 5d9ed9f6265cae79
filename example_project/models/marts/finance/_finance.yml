models:
  - name: monthly_revenue
    description: Sales by the month of delivery, which is when an order is invoiced.
    columns:
      - name: month_start
        description: The first day of the month.
        data_tests: [unique, not_null]
      - name: invoice_count
        description: How many orders were delivered.
      - name: customer_count
        description: How many customers they went to.
      - name: revenue
        description: The total of their invoices.
      - name: median_days_to_deliver
        description: The typical wait from order to delivery.

  - name: overdue_invoices
    description: Invoices that fell due before `report_date` and are not paid in full.
    columns:
      - name: order_id
        description: The order's number, which is also its invoice's.
        data_tests: [unique]
      - name: customer_name
        description: Who owes the money.
      - name: due_on
        description: The last day to pay.
      - name: days_overdue
        description: Days from then to `report_date`.
      - name: amount_owed
        description: The invoice's total, less what has been paid.

unit_tests:
  - name: only_late_unpaid_invoices_are_overdue
    description: A part payment lowers the debt, and an invoice is not late on the day it falls due.
    model: overdue_invoices
    overrides:
      vars:
        report_date: "2025-02-10"
    given:
      - input: ref('orders')
        rows:
          - {order_id: 1, customer_id: 1, due_on: "2025-02-03", order_total: 100, amount_paid: 40}
          - {order_id: 2, customer_id: 1, due_on: "2025-02-03", order_total: 100, amount_paid: 100}
          - {order_id: 3, customer_id: 1, due_on: "2025-02-10", order_total: 100, amount_paid: 0}
      - input: ref('customers')
        rows:
          - {customer_id: 1, customer_name: The Tin Kettle}
    expect:
      rows:
        - {order_id: 1, customer_name: The Tin Kettle, days_overdue: 7, amount_owed: 60}
