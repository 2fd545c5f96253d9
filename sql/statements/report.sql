-- What the report reads beyond the commands' tables.

-- name: behind
select * from metrics_v1.{view} where reference = {reference};

-- name: profile
with lengths as (
    select list_id, case_key, count(*) as n from dx_store.entries where is_usual group by all
),

scored as (
    select distinct unnest([pairs.source_id, pairs.reference_id]) as source_id, cases.case_key
    from dx_store.pairs as pairs
    inner join dx_store.pair_cases as cases using (pair_id)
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
inner join dx_store.source_states as states using (source_id)
inner join scored using (source_id)
left join lengths on sources.source_id = lengths.list_id and scored.case_key = lengths.case_key
left join breadths on sources.source_id = breadths.list_id
where states.has_usual and sources.layout <> 'judge'
group by sources.source, sources.role
order by sources.role, sources.source;

-- name: identifiers
select attribute
from dx_store.attributes
where kind = 'number'
group by attribute
having bool_and(number = floor(number)) and max(number) >= 10000;

-- name: top_k
select source, reference, k, hit_rate, n_hits, n_with_reference
from metrics_v1.rank_sweep
where (cast($source as text) is null or source = $source) and reference = $reference and k <= 20
qualify k <= max(greatest_rank) over ()
order by source, k;

-- name: missed
with worst as (
    select source, reference, diagnosis, n_reference, fn as n_missed
    from metrics_v1.diagnosis_metrics
    where (cast($source as text) is null or source = $source) and reference = $reference and fn > 0
    qualify row_number() over (partition by source order by fn desc, diagnosis) <= 5
),

instead as (
    select source, reference, diagnosis, said_instead, n_cases
    from metrics_v1.confusions
    where (cast($source as text) is null or source = $source) and reference = $reference
        and said_instead is not null
    qualify row_number() over (partition by source, diagnosis order by n_cases desc, said_instead) <= 3
)

select
    worst.*,
    string_agg(said_instead || ' (' || n_cases || ')', '; ' order by n_cases desc, said_instead)
        as said_instead
from worst
left join instead using (source, reference, diagnosis)
group by all
order by source, n_missed desc, diagnosis;

-- name: hits
select source, matched_by, judge, count(*) as n_hits
from metrics_v1.matches
where (cast($source as text) is null or source = $source) and reference = $reference
    and outcome = 'TP'
group by all
order by all;

-- name: judges
select * replace (cast(added_on as text) as added_on) from metrics_v1.judges order by place;

-- name: judge_names
select judge, kind, model, added_on from ({judges});

-- name: judge_agreement
select * from metrics_v1.judge_agreement order by judge_a, judge_b;

-- name: answers
select source, count(*) as n_answers, count(*) filter (n_read = 0) as n_unread
from metrics_v1.answers
group by source;

-- name: brier
select *
from metrics_v1.brier
where (cast($source as text) is null or source = $source) and reference = $reference
    and diagnosis = $diagnosis
order by source;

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
