select id, '{{ this }}' as made_in
from {{ ref('orders') }}
where euros > {{ var('floor', 2) }} -- not the small ones
