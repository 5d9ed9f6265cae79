name: shop
profile: shop
vars:
  least_amount: 500
