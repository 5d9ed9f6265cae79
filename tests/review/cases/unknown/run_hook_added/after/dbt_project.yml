name: shop
profile: shop
on-run-end: drop table if exists audit.runs
vars:
  least_amount: 0
