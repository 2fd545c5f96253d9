-- The whole numbers from 0 to 99; generate_series differs between engines.
create view dx_store.numbers as
with digits as (
    select digit from (values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) as listed (digit)
)

select tens.digit * 10 + units.digit as n
from digits as tens
cross join digits as units;

comment on view dx_store.numbers is 'Private: the whole numbers from 0 to 99.';
