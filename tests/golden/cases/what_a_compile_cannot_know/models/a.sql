select
  {{ every_column(source('raw', 'orders')) }}
from {{ source('raw', 'orders') }}
