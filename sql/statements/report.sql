-- What the report reads beyond the commands' tables. A statement with a {scope} also stands under
-- its table, for `dxduck sql`, so it reads only what that may read under --where.

-- name: a_tie
select case_key
from dx_store.judged
where pair_id = $pair_id and rank is not null
group by case_key, rank
having count(*) > 1
limit 1;

-- name: profile
with lengths as (
    select list_id, case_key, count(*) as n from dx_store.entries where is_usual group by all
),

scored as (
    select source_id, case_key from dx_store.pairs inner join dx_store.pair_cases using (pair_id)
    where has_usual
    union
    select reference_id, case_key from dx_store.pairs inner join dx_store.pair_cases using (pair_id)
),

breadths as (
    select list_id, count(distinct diagnosis_id) as n
    from dx_store.entries as entries
    semi join scored on entries.list_id = scored.source_id and entries.case_key = scored.case_key
    where is_usual
    group by all
)

select
    sources.source,
    count(lengths.n) as n_with_diagnosis,
    count(lengths.n) / count(*) as share,
    coalesce(max(breadths.n), 0) as n_diagnoses,
    min(coalesce(lengths.n, 0)) as shortest,
    avg(coalesce(lengths.n, 0)) as mean_list_length,
    max(coalesce(lengths.n, 0)) as longest
from dx_store.sources as sources
inner join scored using (source_id)
left join lengths on sources.source_id = lengths.list_id and scored.case_key = lengths.case_key
left join breadths on sources.source_id = breadths.list_id
where sources.layout <> 'judge'
group by sources.source, sources.role
order by sources.role, sources.source;

-- name: diagnosis_curves
-- The last point in each square of the ROC plane, as in tables.thinned.
select source, diagnosis, sensitivity, specificity
from metrics_v1.diagnosis_sweep
where {scope} and diagnosis in ({diagnoses})
qualify row_number() over (
    partition by source, diagnosis, floor(sensitivity / {side}), floor(specificity / {side})
    order by threshold
) = 1
order by source, diagnosis, threshold desc;

-- name: missed
with worst as (
    select source, reference, diagnosis, n_reference, fn as n_missed
    from metrics_v1.diagnosis_metrics
    where {scope} and fn > 0
    qualify row_number() over (partition by source order by fn desc, diagnosis) <= 5
),

instead as (
    select source, confusions.diagnosis, diagnosis_name, n_cases
    from metrics_v1.confusions
    inner join metrics_v1.diagnosis_names as names on said_instead = names.diagnosis
    where {scope}
    qualify row_number() over (
        partition by source, confusions.diagnosis order by n_cases desc, said_instead
    ) <= 3
)

select
    worst.*,
    string_agg(diagnosis_name || ' (' || n_cases || ')', '; ' order by n_cases desc, diagnosis_name)
        as said_instead
from worst
left join instead using (source, diagnosis)
group by all
order by source, n_missed desc, diagnosis;

-- name: hits
select
    source,
    count(*) as n_hits,
    count(*) filter (matched_by = 'exact') as exact,
    count(*) filter (matched_by = 'alias') as alias,
    count(*) filter (matched_by = 'alternative') as alternative,
    count(*) filter (matched_by in ('ancestor', 'descendant')) as hierarchy{of_judges}
from metrics_v1.matches
where {scope} and outcome = 'TP'
group by source
order by source;

-- name: hits_by_case
select case_key, count(*) as n_hits
from dx_store.judged
where pair_id = $pair_id and is_reference and is_listed
group by case_key;

-- name: hits_of_judge
,
    count(*) filter (
        judge = {judge} and matched_by not in ('exact', 'alias', 'alternative', 'ancestor', 'descendant')
    ) as {column}

-- name: reader_changes
with readings as (
    select member_of, member, {metric} as estimate
    from metrics_v1.{view} inner join metrics_v1.members using (source)
    where {scope}
)

select
    member as reader,
    old.estimate as estimate_old,
    new.estimate as estimate_new,
    new.estimate - old.estimate as difference
from readings as old
inner join readings as new using (member)
where old.member_of = {old} and new.member_of = {new}
order by member;

-- name: files
select regexp_replace(file, '.*[/\\]', '') as file, kind, n_rows, sha256
from dx_store.files
group by all
order by min(file_id);

-- name: validation
select distinct check_name, severity, n_faults, remedy
from metrics_v1.validation
where status = 'failed';

-- name: judges
select * replace (cast(added_on as text) as added_on) from metrics_v1.judges order by place;

-- name: judge_names
select
    judge,
    kind,
    model,
    added_on,
    judge in (select judge from dx_store.answer_rulings) as is_of_answers,
    judge in (select judge from dx_store.answer_rulings where source_id is not null) as is_grader
from ({judges})
order by place;

-- name: judge_agreement
select * from metrics_v1.judge_agreement order by judge_a, judge_b;

-- name: answers
select
    source,
    count(*) as n_answers,
    count(*) filter (reading = 'none') as n_unread,
    count(*) filter (reading = 'unsure') as n_unsure
from metrics_v1.answers
group by source;

-- name: brier
select * from metrics_v1.brier where {scope} order by source;

-- name: calibration
select *
from metrics_v1.calibration
where (cast($source as text) is null or source = $source) and reference = $reference
    and diagnosis = $diagnosis
order by source, bin_from;

-- name: net_benefit
select *
from metrics_v1.net_benefit
where (cast($source as text) is null or source = $source) and reference = $reference
    and diagnosis = $diagnosis
order by source, threshold;

-- name: participants
with cases as (
    select case_id, max(n_reference) > 0 as is_ill
    from metrics_v1.case_metrics
    where {scope}
    group by case_id
),

known as (
    select distinct case_id, attribute, value, number
    from metrics_v1.case_attributes
    where {scope} and attribute in ({attributes})
),

described as (
    select
        class,
        attribute,
        case
            when value is null then '(missing)'
            when attribute in ({counted}) then value
            else 'median'
        end as label,
        number,
        count(*) over (partition by class, attribute) as n_in_class
    from cases
    cross join (select unnest(['everyone', if(is_ill, 'with', 'without')]) as class)
    cross join (select distinct attribute from known)
    left join known using (case_id, attribute)
),

cells as (
    select
        class,
        attribute,
        label,
        min(number) as least,
        case
            when attribute in ({counted}) or count(number) = 0
                then printf('%d (%.0f%%)', count(*), 100 * count(*) / min(n_in_class))
            else printf(
                '%.6g (%.6g to %.6g)',
                median(number), quantile_cont(number, 0.25), quantile_cont(number, 0.75)
            )
        end as cell
    from described
    group by class, attribute, label
)

select
    attribute,
    label as value,
    min(cell) filter (class = 'everyone') as everyone,
    coalesce(min(cell) filter (class = 'with'), 'none') as with_diagnosis,
    coalesce(min(cell) filter (class = 'without'), 'none') as without_diagnosis
from cells
group by attribute, label
order by attribute, label = '(missing)', min(least), label;

-- name: class_table
select * from metrics_v1.class_table where {scope} order by source, diagnosis, answer;
