-- Store and read the results of a validation, and fetch the parameters of its suites.

-- name: clear
delete from dx_store.checks;
delete from dx_store.faults;

-- name: add_checks
insert into dx_store.checks by name select study.revision, given.* from given, dx_store.study;

-- name: add_faults
insert into dx_store.faults by name from given;

-- name: results
select *
from metrics_v1.validation
order by
    case severity when 'error' then 1 when 'warning' then 2 else 3 end,
    suite, check_name, source, reference, file, file_row, value;

-- Suite parameters: each is one list, or null where the study has no such thing.

-- name: vocabulary
select list(distinct diagnoses.diagnosis)
from dx_store.vocabulary as vocabulary
inner join dx_store.codings as codings on vocabulary.code = codings.spelling
inner join dx_store.diagnoses as diagnoses using (diagnosis_id);

-- name: scored_sources
select case when count(distinct role) = 2 then coalesce(list(source) filter (
    source_id in (select unnest([source_id, reference_id]) from dx_store.pairs)
), []) end
from dx_store.sources;

-- name: reference_cases
select list(distinct cases.case_id)
from dx_store.coverage as coverage
inner join dx_store.sources as sources using (source_id)
inner join dx_store.cases as cases using (case_key)
where sources.role = 'reference' and coverage.is_covered;

-- name: reference_diagnoses
select list(distinct diagnoses.diagnosis)
from dx_store.entries as entries
inner join dx_store.sources as sources on entries.list_id = sources.source_id
inner join dx_store.diagnoses as diagnoses using (diagnosis_id)
where sources.role = 'reference' and sources.layout <> 'judge' and entries.is_usual;
