-- The means over cases, for all of a pair's cases and for each subgroup.
-- Grain: one row per pair and slice that holds a case.
create view dx_store.case_means as
with sliced as (
    select 'all' as slice, '' as attribute, '' as value, scores.*
    from dx_store.case_scores as scores
    union all
    select 'subgroup', memberships.attribute, memberships.value, scores.*
    from dx_store.case_scores as scores
    inner join dx_store.memberships as memberships on scores.case_key = memberships.case_key
),

totals as (
    select
        source,
        reference,
        slice,
        attribute,
        value,
        count(*) as n_cases,
        count(case when n_test = 0 then 1 end) as n_empty,
        count(case when has_reference then 1 end) as n_with_reference,
        avg(cast(n_test as double)) as mean_list_length,
        favg(comprehensiveness) as comprehensiveness,
        favg(relevance) as relevance,
        favg(relevance_with_empty) as relevance_with_empty,
        favg(reciprocal_rank) as mrr,
        favg(ndcg) as ndcg,
        avg(cast(best_grade as double)) as best_grade,
        max(greatest_rank) as greatest_rank,
        cast(nullif(count(reciprocal_rank), 0) as double) as n_ranked,
        count(case when first_match_rank <= 1 then 1 end) as n_top1,
        count(case when first_match_rank <= 3 then 1 end) as n_top3,
        count(case when first_match_rank <= 5 then 1 end) as n_top5,
        count(case when first_match_rank <= 10 then 1 end) as n_top10
    from sliced
    group by source, reference, slice, attribute, value
)

select
    source as source,
    reference as reference,
    slice as slice,
    attribute as attribute,
    value as value,
    n_cases as n_cases,
    n_empty as n_empty,
    n_with_reference as n_with_reference,
    mean_list_length as mean_list_length,
    comprehensiveness as comprehensiveness,
    relevance as relevance,
    relevance_with_empty as relevance_with_empty,
    mrr as mrr,
    ndcg as ndcg,
    best_grade as best_grade,
    greatest_rank as greatest_rank,
    n_top1 / n_ranked as top1,
    n_top3 / n_ranked as top3,
    n_top5 / n_ranked as top5,
    n_top10 / n_ranked as top10
from totals;

comment on view dx_store.case_means is 'Private: the means over the cases of each pair and slice.';
