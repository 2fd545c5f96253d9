-- What each case's list holds, against its reference.
-- Grain: one row per pair and case.
create view dx_store.case_counts as
with counts as (
    select
        pair_id,
        case_key,
        count(case when is_usual then 1 end) as n_test,
        count(case when is_reference then 1 end) as n_reference,
        count(case when is_usual and is_reference then 1 end) as n_matches,
        count(case when is_primary then 1 end) as n_primary,
        min(case when is_reference then rank end) as first_match_rank,
        min(case when is_primary then rank end) as primary_match_rank
    from dx_store.judged
    group by pair_id, case_key
)

select
    cases.pair_id as pair_id,
    cases.case_key as case_key,
    coalesce(counts.n_test, 0) as n_test,
    coalesce(counts.n_reference, 0) as n_reference,
    coalesce(counts.n_matches, 0) as n_matches,
    coalesce(counts.n_primary, 0) as n_primary,
    counts.first_match_rank as first_match_rank,
    counts.primary_match_rank as primary_match_rank
from dx_store.pair_cases as cases
left join counts on cases.pair_id = counts.pair_id and cases.case_key = counts.case_key;

comment on view dx_store.case_counts is 'Private: the counts of each pair and case.';
