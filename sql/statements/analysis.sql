-- What a study holds. Like the views, these run on every engine.

-- name: pairs
select
    pairs.*,
    sources.is_lower_better,
    truth.layout = 'cohort' as is_cohort,
    classifiers.source_id is null as has_choice,
    grades.pair_id is not null as has_grades,
    stated.source_id is not null as has_confidence,
    ordered.pair_id is not null as has_order,
    coalesce(grades.n_ungraded, 0) as n_ungraded
from dx_store.pairs as pairs
left join (
    select pair_id, count(case when is_bound then 1 end) as n_ungraded
    from dx_store.case_grades
    group by pair_id
) as grades on pairs.pair_id = grades.pair_id
left join (select distinct source_id from dx_store.answer_confidences) as stated
    on pairs.source_id = stated.source_id
left join (
    select distinct judged.pair_id
    from dx_store.judged as judged
    inner join dx_store.class_places as places on judged.diagnosis_id = places.diagnosis_id
    where judged.is_reference
) as ordered on pairs.pair_id = ordered.pair_id
left join dx_store.classifiers as classifiers on pairs.source_id = classifiers.source_id
inner join dx_store.sources as sources on pairs.source_id = sources.source_id
inner join dx_store.sources as truth on pairs.reference_id = truth.source_id
order by pairs.reference, pairs.source;

-- name: measures
select distinct source_id, measure from dx_store.answer_measures;

-- name: unpaired
select source
from dx_store.sources
where source_id not in (
    select source_id from dx_store.pairs union select reference_id from dx_store.pairs
)
order by source;

-- name: pair_diagnoses
select counts.pair_id, diagnoses.diagnosis_id, diagnoses.stands_for_id, diagnoses.diagnosis
from dx_store.diagnosis_counts as counts
inner join dx_store.diagnoses as diagnoses on counts.diagnosis_id = diagnoses.diagnosis_id
where counts.pair_id between $first_pair and $last_pair;

-- name: assessed
select source_id, diagnosis_id from dx_store.assessed where source_id in ($one, $other);

-- name: coded
select distinct codings.diagnosis_id
from dx_store.spellings as spellings
inner join dx_store.codings as codings on spellings.spelling = codings.spelling
where spellings.term = $term;

-- name: validation_state
select
    count(*) as n_checks,
    count(case when severity = 'error' and status = 'failed' then 1 end) as n_errors,
    max(revision) = (select max(revision) from dx_store.study) as is_current
from dx_store.checks;

-- name: coded_sources
select source_id
from dx_store.sources
where layout not in ('binary', 'hit-rank', 'judge', 'combined', 'cohort');

-- name: in_other_arms
-- For each pair, the cases of the sources that share none with it.
with candidates as (
    select pairs.pair_id, others.pair_id as other_id
    from dx_store.pairs as pairs
    inner join dx_store.pairs as others on pairs.reference_id = others.reference_id
    where pairs.n_cases > 0 and others.n_cases <= pairs.n_unscored
),

other_arms as (
    select pair_id, other_id from candidates
    except
    select candidates.pair_id, candidates.other_id
    from candidates
    inner join dx_store.pair_cases as theirs on candidates.other_id = theirs.pair_id
    inner join dx_store.pair_cases as ours
        on candidates.pair_id = ours.pair_id and theirs.case_key = ours.case_key
)

-- As in claims.sql, with those that such a source alone was given, and has no result for.
select other_arms.pair_id, count(distinct theirs.case_key) as n_cases
from other_arms
inner join dx_store.pairs as tested on other_arms.pair_id = tested.pair_id
inner join dx_store.pairs as other on other_arms.other_id = other.pair_id
inner join dx_store.coverage as theirs on other.source_id = theirs.source_id
inner join dx_store.coverage as truth
    on other.reference_id = truth.source_id and theirs.case_key = truth.case_key
left join dx_store.indeterminates as unclear
    on theirs.source_id = unclear.source_id and theirs.case_key = unclear.case_key
left join dx_store.coverage as ours
    on tested.source_id = ours.source_id and theirs.case_key = ours.case_key
where other.n_cases > 0
    and not coalesce(ours.is_covered, false)
    and (
        theirs.is_covered
        or unclear.case_key is not null
        or (theirs.is_named and not coalesce(ours.is_named, false))
    )
group by other_arms.pair_id;

-- name: files
select sources.source, files.*
from dx_store.files as files
left join dx_store.source_files as links on files.file_id = links.file_id
left join dx_store.sources as sources on links.source_id = sources.source_id
order by files.file_id, sources.source;

-- name: settings
select format_version, credit, max_steps from dx_store.study;

-- name: sources
with named as (
    select source_id, count(*) as n_cases from dx_store.coverage where is_named group by source_id
),

listed as (
    select list_id, count(*) as n_entries from dx_store.entries group by list_id
)

select
    sources.source,
    sources.role,
    sources.layout,
    coalesce(named.n_cases, 0) as n_cases,
    coalesce(listed.n_entries, 0) as n_entries,
    sources.has_ranks,
    sources.has_scores,
    sources.is_lower_better,
    sources.absent,
    sources.rule,
    sources.at_least
from dx_store.sources as sources
left join named on sources.source_id = named.source_id
left join listed on sources.source_id = listed.list_id
order by sources.role, sources.source;

-- name: cutoffs
select
    sources.source,
    cutoffs.diagnosis,
    case when sources.is_lower_better then 0 - cutoffs.threshold else cutoffs.threshold end
        as threshold,
    case when sources.is_lower_better then '<=' else '>=' end as direction,
    cutoffs.top
from dx_store.cutoffs as cutoffs
inner join dx_store.sources as sources on cutoffs.source_id = sources.source_id
order by cutoffs.diagnosis nulls first;

-- name: only
select sources.source, scopes.diagnosis
from dx_store.scopes as scopes
inner join dx_store.sources as sources on scopes.source_id = sources.source_id
where scopes.kind = 'only'
order by scopes.diagnosis;

-- name: conditions
select sources.source, cohorts.condition
from dx_store.cohorts as cohorts
inner join dx_store.sources as sources on cohorts.source_id = sources.source_id
order by sources.source;

-- name: panels
select source, member_of from metrics_v1.members;

-- name: members
select combined.source, member.source as member
from dx_store.members as members
inner join dx_store.sources as combined on members.source_id = combined.source_id
inner join dx_store.sources as member on members.member_id = member.source_id
order by member.source;

-- name: barely_matching
select source, reference
from dx_store.free_text
where share_found < 0.5 and share_known < 0.5
order by source;

-- name: panel_members
select source, member_of, member, kind from metrics_v1.members order by member_of, member;

-- name: combinations
select combined.source, combined.rule, member.source as member
from dx_store.members as members
inner join dx_store.sources as combined on members.source_id = combined.source_id
inner join dx_store.sources as member on members.member_id = member.source_id
order by combined.source, member.source;

-- name: class_places
select diagnosis_id, place from dx_store.class_places;

-- name: prevalences
-- The weighted share of each pair's cases that have a diagnosis. A cohort's pair has no row.
select
    pairs.pair_id,
    sum(case when drawn.is_positive then drawn.weight else 0 end) / sum(drawn.weight) as prevalence
from dx_store.pair_cases as scored
inner join dx_store.pairs as pairs on scored.pair_id = pairs.pair_id
inner join dx_store.cases as cases on scored.case_key = cases.case_key
inner join dx_store.design_cases as drawn
    on pairs.reference_id = drawn.reference_id and cases.case_id = drawn.case_id
group by pairs.pair_id;
