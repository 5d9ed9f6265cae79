select limits.*, true as is_live from {{ ref('limits') }} as limits
