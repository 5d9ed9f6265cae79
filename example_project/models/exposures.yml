exposures:
  - name: monday_review
    label: Monday review
    type: dashboard
    maturity: high
    description: The week's first meeting reads sales, late payers and roast yield from this dashboard.
    owner:
      name: Finance team
    depends_on:
      - ref('monthly_revenue')
      - ref('overdue_invoices')
      - ref('roast_yield')
