select {{ dbt_utils.star(this) }}
