-- The money in the bank and the money on orders must agree to the cent.
select banked.amount as banked, booked.amount as booked
from (select sum(amount) as amount from {{ ref('stg_payments') }}) as banked
cross join (select sum(amount_paid) as amount from {{ ref('orders') }}) as booked
where banked.amount <> booked.amount
