-- What there is for a judge to rule on. `automatic`, `unjudged` and their parts run on any engine.

-- name: comparisons
-- One row per pair, scored case, listed term and reference diagnosis of that case.
select
    pairs.pair_id,
    pairs.source_id,
    scored.case_key,
    listed.term_id,
    listed.diagnosis_id as listed_id,
    truth.term_id as reference_term_id,
    truth.diagnosis_id,
    listed.diagnosis_id = truth.diagnosis_id or sharing.listed_id is not null as is_exact
from dx_store.pairs as pairs
inner join dx_store.pair_cases as scored on pairs.pair_id = scored.pair_id
inner join (
    select typed.source_id, cases.case_key, codings.term_id, codings.diagnosis_id
    from dx_store.typed_entries as typed
    inner join dx_store.cases as cases on typed.case_id = cases.case_id
    inner join dx_store.codings as codings on typed.diagnosis = codings.spelling
    union
    select source_id, case_key, term_id, diagnosis_id from dx_store.combined_entries
) as listed on pairs.source_id = listed.source_id and scored.case_key = listed.case_key
inner join dx_store.entries as truth
    on pairs.reference_id = truth.list_id and scored.case_key = truth.case_key
left join dx_store.relatives as sharing
    on listed.diagnosis_id = sharing.listed_id
    and truth.diagnosis_id = sharing.diagnosis_id
    and sharing.relation = 'alternative'
where pairs.has_lists
    and truth.is_usual
    and pairs.reference_id not in (select source_id from dx_store.cohorts);

-- name: term_names
-- A label stands for its own code; a text that is an alias of a code speaks for itself.
select spellings.term_id, min(spellings.tidy) as text, min(diagnoses.label) as label
from dx_store.spellings as spellings
left join dx_store.diagnoses as diagnoses on spellings.term_id = diagnoses.diagnosis_id
group by spellings.term_id;

-- name: ruled_everywhere
select rulings.judge, listed_as.term_id, judged_as.diagnosis_id
from dx_store.rulings as rulings
inner join dx_store.codings as listed_as on rulings.listed = listed_as.spelling
inner join dx_store.codings as judged_as on rulings.diagnosis = judged_as.spelling
where rulings.case_id is null;

-- name: pairs
-- The distinct pairs of texts that match by neither spelling nor alias.
with unmatched as (
    select distinct term_id, listed_id, reference_term_id, diagnosis_id
    from ({comparisons})
    where not is_exact
),

names as ({term_names})

select
    listed.text as listed,
    truth.text as diagnosis,
    coalesce(listed_as.label, listed.text) as listed_name,
    coalesce(truth_as.label, truth.text) as reference_name,
    coalesce(listed.label, listed.text) as listed_unaliased,
    coalesce(truth.label, truth.text) as reference_unaliased,
    unmatched.diagnosis_id,
    (unmatched.term_id, unmatched.diagnosis_id) in (
        select (term_id, diagnosis_id) from ({ruled_everywhere}) where judge = $judge
    ) as is_ruled
from unmatched
inner join names as listed on unmatched.term_id = listed.term_id
inner join names as truth on unmatched.reference_term_id = truth.term_id
left join names as listed_as on unmatched.listed_id = listed_as.term_id
left join names as truth_as on unmatched.diagnosis_id = truth_as.term_id
order by truth.text, listed.text;

-- name: hits
-- The hits that one judge decides and that no spelling or alias gives.
select count(*)
from (
    select pair_id, case_key, diagnosis_id
    from dx_store.decisions
    where is_match
    group by pair_id, case_key, diagnosis_id
    having bool_and(not is_exact and judge is not distinct from $judge)
);

-- name: date
update dx_store.judges set judged_at = make_timestamp(epoch_us(now())) where judge = $judge;

-- name: automatic
-- The rules and the ontology store no miss, so only their date can tell what they have not seen.
select
    judges.judge,
    judges.kind,
    judges.judged_at < (
        select max(files.loaded_at)
        from dx_store.files as files
        left join dx_store.source_files as links on files.file_id = links.file_id
        left join dx_store.sources as sources on links.source_id = sources.source_id
        where files.kind = 'vocabulary' or sources.layout not in ('hit-rank', 'judge')
    ) or (
        -- An alias can give a text a concept.
        judges.kind = 'ontology'
        and judges.judged_at < (select max(loaded_at) from dx_store.files where kind = 'aliases')
    ) as has_newer_files,
    judges.model
from dx_store.judges as judges
-- A grader, or a model that ruled on whole answers alone, was never meant to see the pairs.
where judges.kind in ('rules', 'ontology')
    or (judges.kind = 'model' and judges.judge in (select judge from dx_store.rulings))
order by judges.judge;

-- name: unjudged
with unmatched as (
    select distinct term_id, diagnosis_id
    from ({comparisons}) as comparisons
    where not is_exact
)

select count(*) as n_pairs
from unmatched
where not exists (
    select 1
    from ({ruled_everywhere}) as ruled
    where ruled.judge = $judge
        and ruled.term_id = unmatched.term_id
        and ruled.diagnosis_id = unmatched.diagnosis_id
);

-- name: n_matches
select count(*) from dx_store.rulings where judge = $judge and is_match;

-- name: answer_counts
with items as (
    select distinct item
    from dx_store.answer_items
    inner join dx_store.pair_cases using (pair_id, case_key)
    where item is not null
)

select count(*), count(rulings.rank), count(*) filter (rulings.rank > 0)
from items
left join dx_store.answer_rulings as rulings on items.item = rulings.item and rulings.judge = $judge;

-- name: forget
-- The judge keeps its place in the order, and takes the date of its new verdicts.
delete from dx_store.rulings where judge = $judge;
delete from dx_store.answer_rulings where judge = $judge and source_id is null;
update dx_store.judges set judged_at = make_timestamp(epoch_us(now())) where judge = $judge;
