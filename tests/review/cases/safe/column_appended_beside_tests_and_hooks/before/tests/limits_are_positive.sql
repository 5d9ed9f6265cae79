select * from {{ ref('limits') }} where id < 0
