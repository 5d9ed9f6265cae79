select
  {{ cents_to_euro('amount') }}
from {{ ref('orders') }}
