-- What the statistics fetch.

-- name: last_key
select coalesce(max(case_key), 0) as case_key from dx_store.cases;

-- name: cases
select scored.pair_id, cases.case_key
from dx_store.pair_cases as scored
inner join dx_store.cases as cases on scored.case_key = cases.case_key
where scored.pair_id between $first_pair and $last_pair
order by cases.case_id;

-- name: cases_of_any
select case_key
from dx_store.cases
where case_key in (select case_key from dx_store.pair_cases where pair_id in ({pair_ids}))
order by case_id;

-- name: truths_of_any
select distinct judged.case_key, diagnoses.diagnosis
from dx_store.judged as judged
inner join dx_store.diagnoses as diagnoses on judged.diagnosis_id = diagnoses.diagnosis_id
where judged.pair_id in ({pair_ids}) and judged.is_reference;

-- name: everyone
select case_key from dx_store.cases order by case_id;

-- name: drawn
-- The cases of a reference's design. A cohort has those of the reference that it follows.
select
    cases.case_key, drawn.base_weight, drawn.stratum, drawn.cell, drawn.is_verified, drawn.is_positive,
    drawn.arm, drawn.weight
from dx_store.design_cases as drawn
inner join dx_store.cases as cases on drawn.case_id = cases.case_id
where drawn.reference_id = $id
    or drawn.reference_id in (
        select members.member_id
        from dx_store.members as members
        inner join dx_store.cohorts as cohorts on members.source_id = cohorts.source_id
        where members.source_id = $id
    )
order by cases.case_id;

-- name: clusters
select cases.case_key, dense_rank() over (order by attributes.value) as cluster
from dx_store.attributes as attributes
inner join dx_store.cases as cases on attributes.case_id = cases.case_id
where attributes.attribute = $attribute and attributes.value is not null;

-- name: case_scores
select
    pair_id, case_key, has_reference, has_primary, first_match_rank, primary_match_rank, {columns}
from dx_store.case_scores
where pair_id between $first_pair and $last_pair;

-- name: measure
select pair_id, case_key, value
from dx_store.case_measures
where pair_id between $first_pair and $last_pair and measure = $measure;

-- name: confidences
select pair_id, case_key, confidence
from dx_store.stated_confidences
where pair_id between $first_pair and $last_pair;

-- name: reference_ranks
select pair_id, case_key, rank
from dx_store.judged
where pair_id between $first_pair and $last_pair and is_reference;

-- name: entries
select
    pair_id,
    case_key,
    diagnosis_id,
    coalesce(case when not $by_rank then score end, -rank) as level,
    is_usual,
    is_reference
from dx_store.judged
where pair_id between $first_pair and $last_pair;

-- name: firsts
select pair_id, case_key, diagnosis_id, -rank as level, is_usual, is_reference
from dx_store.judged
where pair_id between $first_pair and $last_pair and (is_reference or rank = 1);

-- name: cannot_miss
select diagnosis_id from dx_store.diagnoses where is_cannot_miss;

-- name: fully_scored
select diagnosis_id, diagnosis
from dx_store.diagnoses
where diagnosis_id in (
    select diagnosis_id
    from dx_store.judged
    where pair_id = $pair_id
    group by diagnosis_id
    having count(score) = $n_cases
);

-- name: probabilities
select case_key, diagnosis_id, is_reference, score
from dx_store.judged
where pair_id = $pair_id and diagnosis_id in ({diagnosis_ids});
