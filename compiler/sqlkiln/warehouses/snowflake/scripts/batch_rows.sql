{# No alias, so that the author can give one. #}
(select * from {{ relation }} where {{ event_time | operand }} >= {{ start }} and {{ event_time | operand }} < {{ end }})
