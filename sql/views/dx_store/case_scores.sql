-- Fraser's per-case measures, the reciprocal rank, the NDCG of the whole list and the best grade.
-- Grain: one row per pair and case.
create view dx_store.case_scores as
with known as (
    select
        counts.pair_id,
        counts.case_key,
        counts.source,
        counts.reference,
        pairs.has_positions and classifiers.source_id is null as has_positions,
        counts.greatest_rank,
        case when pairs.has_usual then counts.n_test end as n_test,
        case when pairs.has_lists then counts.n_reference end as n_reference,
        case when pairs.has_usual then counts.n_matches end as n_matches,
        counts.n_reference > 0 as has_reference,
        counts.n_primary > 0 as has_primary,
        counts.first_match_rank,
        counts.primary_match_rank,
        coalesce(counts.gain, 0) / ideals.ideal as ndcg,
        grades.best_grade
    from dx_store.case_counts as counts
    inner join dx_store.pairs as pairs on counts.pair_id = pairs.pair_id
    left join dx_store.classifiers as classifiers on pairs.source_id = classifiers.source_id
    left join dx_store.ideal_gains as ideals on counts.n_reference = ideals.n
    left join dx_store.case_grades as grades
        on counts.pair_id = grades.pair_id and counts.case_key = grades.case_key
)

select
    pair_id as pair_id,
    case_key as case_key,
    source as source,
    reference as reference,
    n_test as n_test,
    n_reference as n_reference,
    n_matches as n_matches,
    has_reference as has_reference,
    has_primary as has_primary,
    cast(n_matches as double) / nullif(n_reference, 0) as comprehensiveness,
    cast(n_matches as double) / nullif(n_test, 0) as relevance,
    case
        when n_test > 0 then cast(n_matches as double) / n_test
        when n_test = 0 and has_reference then 0
    end as relevance_with_empty,
    first_match_rank as first_match_rank,
    primary_match_rank as primary_match_rank,
    case
        when has_positions and has_reference then coalesce(cast(1 as double) / first_match_rank, 0)
    end as reciprocal_rank,
    case when has_positions then ndcg end as ndcg,
    case when has_positions then greatest_rank end as greatest_rank,
    best_grade as best_grade
from known;

comment on view dx_store.case_scores is 'Private: the measures of each pair and case.';
