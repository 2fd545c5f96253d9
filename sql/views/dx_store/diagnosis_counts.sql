-- Each diagnosis's counts at the usual output; null where there is none.
-- Grain: one row per pair and diagnosis that either side lists.
create view dx_store.diagnosis_counts as
with counts as (
    select
        pair_id,
        diagnosis_id,
        count(*) as n_judged,
        count(case when is_usual then 1 end) as n_test,
        count(case when is_reference then 1 end) as n_reference,
        count(case when is_usual and is_reference then 1 end) as tp
    from dx_store.judged
    group by pair_id, diagnosis_id
)

select
    counts.pair_id as pair_id,
    counts.diagnosis_id as diagnosis_id,
    pairs.source as source,
    pairs.reference as reference,
    pairs.has_scores as has_scores,
    pairs.n_cases as n_cases,
    counts.n_judged as n_judged,
    counts.n_reference as n_reference,
    pairs.n_cases - counts.n_reference as n_negative,
    case when pairs.has_usual then counts.n_test end as n_test,
    case when pairs.has_usual then counts.tp end as tp
from counts
inner join dx_store.pairs as pairs on counts.pair_id = pairs.pair_id
where pairs.has_lists;

comment on view dx_store.diagnosis_counts is 'Private: the counts of each pair and diagnosis.';
