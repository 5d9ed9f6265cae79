name: shop
profile: shop
on-run-end: "{% for result in results %}select 1;{% endfor %}"
