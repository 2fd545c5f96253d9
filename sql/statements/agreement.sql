-- What each rater said, as the view agreement reads it. These run on every engine.

-- name: covered
select cases.case_key
from dx_store.cases as cases
inner join dx_store.sources as sources on sources.source_id = $id
left join dx_store.coverage as coverage
    on sources.source_id = coverage.source_id and cases.case_key = coverage.case_key
where coalesce(coverage.is_covered, sources.absent = 'empty');

-- name: votes
select
    entries.case_key,
    entries.diagnosis_id as listed_id,
    coalesce(meanings.meaning_id, entries.diagnosis_id) as diagnosis_id
from dx_store.entries as entries
left join dx_store.meanings as meanings
    on entries.case_key = meanings.case_key and entries.diagnosis_id = meanings.diagnosis_id
where entries.list_id = $id and entries.is_usual;

-- name: assessed
select assessed.diagnosis_id
from dx_store.source_states as states
left join dx_store.assessed as assessed on states.source_id = assessed.source_id
where states.source_id = $id and states.is_scoped;

-- name: references
-- With the size of each one's design, by which dx_store.shared_cases_v2 chooses among them.
select
    truth.source_id,
    coalesce(members.member_id, truth.source_id) as reference_id,
    count(drawn.weight) as n_cases
from dx_store.sources as truth
left join dx_store.members as members on truth.source_id = members.source_id and truth.layout = 'cohort'
left join dx_store.design_cases as drawn
    on coalesce(members.member_id, truth.source_id) = drawn.reference_id
where truth.role = 'reference'
group by truth.source_id, coalesce(members.member_id, truth.source_id);
