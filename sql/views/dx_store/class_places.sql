-- The ordered classes, one step apart whatever numbers the vocabulary gives them.
-- Grain: one row per diagnosis with an order.
create view dx_store.class_places as
with orders as (
    select codings.diagnosis_id, min(given.class_order) as class_order
    from dx_store.class_orders as given
    inner join dx_store.codings as codings on given.code = codings.spelling
    group by codings.diagnosis_id
)

select
    diagnosis_id as diagnosis_id,
    cast(dense_rank() over (order by class_order) as integer) as place
from orders;

comment on view dx_store.class_places is 'Private: the place of each ordered class, from 1.';
