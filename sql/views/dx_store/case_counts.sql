-- What each case's list holds, against its reference.
-- Grain: one row per pair and case.
create view dx_store.case_counts as
with cells as (
    select pair_id, case_key, rank, is_usual, is_reference, is_primary from dx_store.judged
    union all
    -- A case with no entry has a row too.
    select pair_id, case_key, null, false, false, false from dx_store.pair_cases
)

select
    pairs.pair_id as pair_id,
    pairs.source as source,
    pairs.reference as reference,
    cells.case_key as case_key,
    count(case when cells.is_usual then 1 end) as n_test,
    count(case when cells.is_reference then 1 end) as n_reference,
    count(case when cells.is_usual and cells.is_reference then 1 end) as n_matches,
    count(case when cells.is_primary then 1 end) as n_primary,
    min(case when cells.is_reference then cells.rank end) as first_match_rank,
    min(case when cells.is_primary then cells.rank end) as primary_match_rank,
    max(cells.rank) as greatest_rank,
    fsum(case when cells.is_reference then 1 / ln(cast(cells.rank as double) + 1) end) as gain
from cells
inner join dx_store.pairs as pairs on cells.pair_id = pairs.pair_id
group by pairs.pair_id, pairs.source, pairs.reference, cells.case_key;

comment on view dx_store.case_counts is 'Private: the counts of each pair and case.';
