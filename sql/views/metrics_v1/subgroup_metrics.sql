-- The summary's main measures within each value of each case attribute. Weighted specificity
-- depends on the size of a group, so compare it only between groups of like size.
-- Grain: one row per pair, attribute and value.
create view metrics_v1.subgroup_metrics as
with memberships as (
    select cases.case_key, attributes.attribute, attributes.value
    from dx_store.attributes as attributes
    inner join dx_store.cases as cases on attributes.case_id = cases.case_id
    where attributes.value is not null
),

over_cases as (
    select
        scores.pair_id,
        scores.source,
        scores.reference,
        memberships.attribute,
        memberships.value,
        count(*) as n_cases,
        cast(sum(scores.n_matches) as bigint) as tp,
        cast(sum(scores.n_test) as bigint) as n_test,
        cast(sum(scores.n_reference) as bigint) as n_reference,
        favg(scores.comprehensiveness) as comprehensiveness,
        favg(scores.relevance) as relevance,
        favg(scores.reciprocal_rank) as mrr,
        cast(nullif(count(scores.reciprocal_rank), 0) as double) as n_ranked,
        count(case when scores.first_match_rank <= 1 then 1 end) as n_top1,
        count(case when scores.first_match_rank <= 3 then 1 end) as n_top3
    from dx_store.case_scores as scores
    inner join memberships on scores.case_key = memberships.case_key
    group by scores.pair_id, scores.source, scores.reference, memberships.attribute, memberships.value
),

per_diagnosis as (
    select
        judged.pair_id,
        memberships.attribute,
        memberships.value,
        count(case when judged.is_usual then 1 end) as n_test,
        count(case when judged.is_reference then 1 end) as n_reference,
        count(case when judged.is_usual and not judged.is_reference then 1 end) as fp
    from dx_store.judged as judged
    inner join memberships on judged.case_key = memberships.case_key
    group by judged.pair_id, memberships.attribute, memberships.value, judged.diagnosis_id
),

weighted as (
    select
        counts.pair_id,
        counts.attribute,
        counts.value,
        1 - fsum(cast(counts.n_test * counts.fp as double) / (sizes.n_cases - counts.n_reference))
            / nullif(sum(counts.n_test), 0) as specificity
    from per_diagnosis as counts
    inner join over_cases as sizes
        on counts.pair_id = sizes.pair_id
        and counts.attribute = sizes.attribute
        and counts.value = sizes.value
    where counts.n_reference < sizes.n_cases
    group by counts.pair_id, counts.attribute, counts.value
)

select
    cases.source as source,
    cases.reference as reference,
    cases.attribute as attribute,
    cases.value as value,
    cases.n_cases as n_cases,
    cases.n_cases < 30 as is_small,
    cases.tp as tp,
    cases.n_test - cases.tp as fp,
    cases.n_reference - cases.tp as fn,
    cast(cases.tp as double) / nullif(cases.n_reference, 0) as sensitivity,
    case when cases.n_test = 0 then 1 when cases.n_test > 0 then weighted.specificity end
        as specificity,
    cast(cases.tp as double) / nullif(cases.n_test, 0) as ppv,
    cases.comprehensiveness as comprehensiveness,
    cases.relevance as relevance,
    cases.mrr as mrr,
    cases.n_top1 / cases.n_ranked as top1,
    cases.n_top3 / cases.n_ranked as top3
from over_cases as cases
left join weighted
    on cases.pair_id = weighted.pair_id
    and cases.attribute = weighted.attribute
    and cases.value = weighted.value;

comment on view metrics_v1.subgroup_metrics is
    'One row per value of each case attribute: the main measures of summary within it.';
comment on column metrics_v1.subgroup_metrics.is_small is 'Whether the group has under 30 cases.';
