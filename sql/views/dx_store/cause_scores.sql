-- The measures of verbal autopsy: Murray et al., Popul Health Metr 2011. Both are relative to
-- the causes that the reference has in the slice, and undefined unless it has two.
-- Grain: one row per pair and slice with one reference diagnosis per case.
create view dx_store.cause_scores as
with totals as (
    select
        source,
        reference,
        slice,
        attribute,
        value,
        cast(sum(n_true) as double) as n_cases,
        cast(sum(n_right) as double) as n_right,
        cast(sum(abs(n_true - n_predicted)) as double) as total_error,
        count(nullif(n_true, 0)) as n_causes,
        min(nullif(n_true, 0)) as n_rarest
    from dx_store.cause_counts
    group by source, reference, slice, attribute, value
)

select
    source as source,
    reference as reference,
    slice as slice,
    attribute as attribute,
    value as value,
    n_causes as n_causes,
    -- (C - 1 / N) / (1 - 1 / N), in whole numbers until the division.
    (n_right * n_causes - n_cases) / nullif(n_cases * (n_causes - 1), 0) as pccc,
    1 - total_error / nullif(2 * (n_cases - n_rarest), 0) as csmf_accuracy
from totals;

comment on view dx_store.cause_scores is 'Private: PCCC and CSMF accuracy of each pair and slice.';
