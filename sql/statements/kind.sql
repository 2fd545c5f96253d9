-- The facts from which analysis/kind.py decides what kind of study this is.

-- name: outputs
select
    pairs.pair_id,
    sources.layout,
    count(distinct case when judged.rank > 1 then judged.case_key end) as n_with_several,
    count(case when judged.rank > 1 and judged.is_reference then 1 end) as n_lower_hits,
    count(case when abs(judged.score) not in (0, 1) then 1 end) as n_graded_scores
from dx_store.pairs as pairs
inner join dx_store.sources as sources on pairs.source_id = sources.source_id
left join dx_store.judged as judged on pairs.pair_id = judged.pair_id
group by pairs.pair_id, sources.layout;

-- name: truths
with cases as (
    select pair_id, case_key, count(case when is_reference then 1 end) as n_truths
    from dx_store.judged
    group by pair_id, case_key
)

select
    pairs.pair_id,
    pairs.n_cases,
    coalesce(max(cases.n_truths), 0) as most_truths,
    count(case when cases.n_truths > 0 then 1 end) as n_with_truth,
    pairs.n_cases - count(cases.case_key) as n_rightly_empty
from dx_store.pairs as pairs
left join cases on pairs.pair_id = cases.pair_id
group by pairs.pair_id, pairs.n_cases;

-- name: classes
select distinct diagnoses.diagnosis
from dx_store.judged as judged
inner join dx_store.pairs as pairs on judged.pair_id = pairs.pair_id
inner join dx_store.diagnoses as diagnoses on judged.diagnosis_id = diagnoses.diagnosis_id
where judged.is_reference and pairs.reference = $reference;
