-- Quicker forms of some steps in sql/derive, for DuckDB, and the questions that say when a step
-- can take one or be left out. tests/test_shortcuts.py holds their rows equal to the steps' own.
-- A form is here only if it saves a tenth of a large load; docs/benchmarks.md has the figures.
-- A question named distinct_* gives hashes, and holds if none comes twice.

-- name: attributed_cases
-- A folded study's load has numbered its own cases.
insert into dx_store.cases
select (select max(case_key) from dx_store.cases) + row_number() over (order by case_id), case_id
from (select distinct case_id from dx_store.attributes) anti join dx_store.cases using (case_id);

-- name: folded_spellings
insert into dx_store.source_spellings
with counts as (
    select source_id, count(score) as n_rows, min(score) as lowest, max(score) as highest
    from dx_store.classified_scores
    group by source_id
    union all
    select source_id, (select count_if(is_positive) from dx_store.classified_labels), null, null
    from dx_store.sources
    where role = 'reference'
)

select source_id, scopes.diagnosis, n_rows, 0, lowest, highest
from counts
semi join dx_store.pending using (source_id)
inner join dx_store.scopes as scopes using (source_id)
where n_rows > 0;

-- name: folded_sides
-- All that a folded study's views need to give its entries and matches.
delete from dx_store.classified_sides;
insert into dx_store.classified_sides
select
    sources.source_id,
    codings.diagnosis_id,
    codings.term_id,
    coalesce(
        min(cutoffs.threshold) filter (cutoffs.diagnosis is not null), min(cutoffs.threshold)
    )
from dx_store.sources as sources
inner join dx_store.scopes as scopes using (source_id)
inner join dx_store.codings as codings on scopes.diagnosis = codings.spelling
left join dx_store.cutoffs as cutoffs using (source_id)
group by all;

-- name: no_relatives
select credit = 'none' and not exists (from dx_store.alternatives) from dx_store.study;

-- name: no_scopes
select count(*) = 0 from dx_store.scopes;

-- name: no_indeterminates
select count(*) = 0 from dx_store.typed_indeterminates;

-- name: no_judges
select not exists (from dx_store.judges)
    and not exists (from dx_store.term_concepts)
    and not exists (from dx_store.respellings);

-- name: no_cohorts
select count(*) = 0 from dx_store.cohorts;

-- name: no_grades
select count(grade) = 0 from dx_store.filed_rulings;

-- name: no_pairs
select count(*) = 0 from dx_store.due_pairs;

-- name: no_answers
select count(*) = 0 from dx_store.answers;

-- name: no_answer_rulings
select count(*) = 0 from dx_store.answer_rulings;

-- name: no_credit
select count(*) = 0 from dx_store.due_pairs where is_credited;

-- name: all_is_scored
-- Both sides of every pair name and cover each case, and assess each diagnosis.
with sides as (
    select unnest([source_id, reference_id]) as source_id from dx_store.due_pairs
),

whole as (
    select source_id
    from dx_store.coverage
    semi join sides using (source_id)
    where is_named and is_covered
    group by source_id
    having count(*) = (select count(*) from dx_store.cases)
),

limited as (
    select source_id
    from dx_store.source_states
    semi join sides using (source_id)
    cross join dx_store.diagnoses
    anti join dx_store.assessed using (source_id, diagnosis_id)
    where is_scoped
)

select not exists (from dx_store.due_pairs where is_credited)
    and not exists (from sides anti join whole using (source_id))
    and not exists (from limited);

-- name: loaded
select sources.*, states.has_verdicts
from dx_store.sources as sources
inner join dx_store.source_states as states using (source_id)
semi join dx_store.pending using (source_id)
where depth = 0

-- name: has_plain_cutoffs
not exists (
    select source_id
    from dx_store.cutoffs
    semi join dx_store.pending using (source_id)
    group by source_id
    having count(diagnosis) > 0 or count(*) > 1
)

-- name: lists_are_single
-- No case has two rows, so there is nothing to merge or to sort.
select {has_plain_cutoffs} and (
    select count(*) from dx_store.typed_entries semi join dx_store.pending using (source_id)
) = (
    select count(*) from dx_store.coverage semi join ({loaded}) using (source_id) where is_named
);

-- name: lists_follow_scores
select {has_plain_cutoffs} and bool_and(has_scores and not has_ranks and not has_verdicts)
from ({loaded});

-- name: no_list_follows_scores
select {has_plain_cutoffs} and bool_and(has_ranks or not has_scores) from ({loaded});

-- name: distinct_ranks
select hash(source_id, case_id, rank)
from dx_store.typed_entries
semi join dx_store.pending using (source_id)
where rank is not null;

-- name: distinct_entries
select hash(source_id, case_id, diagnosis_id)
from dx_store.typed_entries as typed
semi join dx_store.pending using (source_id)
inner join dx_store.codings on typed.diagnosis = codings.spelling;

-- name: coded
select source_id, case_key, diagnosis_id, term_id, rank, score, verdict
from dx_store.typed_entries as typed
semi join dx_store.pending using (source_id)
inner join dx_store.codings on typed.diagnosis = codings.spelling
inner join dx_store.cases using (case_id)

-- name: cut_off
insert into dx_store.entries
select
    source_id,
    case_key,
    diagnosis_id,
    term_id,
    rank,
    score,
    coalesce(score >= threshold, true) and coalesce(rank <= top, true),
    verdict,
    null
from ranked
left join dx_store.cutoffs using (source_id)

-- name: given_entries
with ranked as (
    select * replace (coalesce(rank, case when score is not null then 1 end) as rank) from ({coded})
)

{cut_off};

-- name: merged_entries
with lists as (
    select source_id, case_key, diagnosis_id, min(term_id) as term_id, max(score) as score
    from ({coded})
    where case_key % $n_parts = $part
    group by source_id, case_key, diagnosis_id
),

ranked as (
    select
        *,
        count(*) over (partition by source_id, case_key order by score desc) as rank,
        null as verdict
    from lists
)

{cut_off};
