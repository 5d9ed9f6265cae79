name: roastery
version: "1.0.0"
profile: roastery

clean-targets: [target]

vars:
  # The day on which the books are read. Pass --vars to report on another.
  report_date: "2025-03-31"
  # An order line of this weight or more earns the discount.
  bulk_grams: 10000
  bulk_discount_percent: 5
  payment_methods: [bank_transfer, card, direct_debit]

on-run-start:
  - create schema if not exists {{ target.schema }}_audit
  - "{{ create_run_log() }}"
on-run-end:
  - "{{ write_run_log() }}"

seeds:
  roastery:
    raw:
      +schema: raw

models:
  roastery:
    staging:
      +materialized: view
      +schema: staging
    intermediate:
      +materialized: ephemeral
    marts:
      +materialized: table
      finance:
        +schema: finance
        +tags: [finance]
