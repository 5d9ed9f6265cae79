name: shop
profile: shop
vars:
  least_amount: 0
on-run-end: insert into analytics.limits values (0)
