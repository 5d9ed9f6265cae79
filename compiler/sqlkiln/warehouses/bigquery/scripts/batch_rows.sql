{# With no alias, as in dbt, so that the author may give one. #}
(select * from {{ relation }} where cast({{ event_time }} as timestamp) >= {{ start }} and cast({{ event_time }} as timestamp) < {{ end }})
