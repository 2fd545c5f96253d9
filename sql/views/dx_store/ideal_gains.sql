-- The discounted gain of a list whose first n entries are right.
-- No reference list is longer than the study has diagnoses, so they can number the positions.
-- Grain: one row per n.
create view dx_store.ideal_gains as
with positions as (
    select row_number() over (order by diagnosis_id) as n from dx_store.diagnoses
)

select
    n as n,
    sum(1 / ln(cast(n as double) + 1)) over (order by n rows unbounded preceding) as ideal
from positions;

comment on view dx_store.ideal_gains is 'Private: the best possible gain for each number of answers.';
