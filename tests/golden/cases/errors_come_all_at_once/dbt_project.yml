name: shop
profile: shop
vars: {region: eu}
