-- Who was left out, and why. Like the views, these run on every engine.

-- name: n_in_study
select count(*) as n_cases from dx_store.cases;

-- name: filtered_files
select file, max(n_filtered) as n_filtered
from dx_store.files
where kind = 'entries' and n_filtered > 0
group by file
order by file;

-- name: n_tested
select count(distinct case_key) as n_cases
from dx_store.case_fates
where pair_id in ({pair_ids}) and is_in_cohort and result <> 'none';

-- name: blanks_as_absent
select distinct file
from dx_store.files
where options like '%"blank": "no"%' and options like '%"role": "reference"%'
order by file;

-- name: indeterminate_sources
select sources.source, count(*) as n_cases
from dx_store.indeterminates as indeterminates
inner join dx_store.sources as sources on indeterminates.source_id = sources.source_id
group by sources.source;

-- name: pair_cases
-- This and the next stand in for their tables, so that an indeterminate result counts as wrong.
select pair_id, case_key from dx_store.pair_cases
union all
select pair_id, case_key from dx_store.indeterminate_cases;

-- name: judged
select
    pair_id, case_key, diagnosis_id, rank, score, is_listed, is_usual, is_reference, is_primary,
    matched_by
from dx_store.judged
union all
select
    pair_id, case_key, diagnosis_id, cast(null as integer), cast(null as double), not is_present,
    not is_present, is_present, cast(null as boolean), cast(null as text)
from dx_store.indeterminate_cases;

-- name: indeterminate_pairs
select pair_id, count(*) as n_cases from dx_store.indeterminate_cases group by pair_id;
