-- The tables that expectations run on, reduced here because Great Expectations needs them in
-- memory. Those that can have a row per case keep the first 1,000 and count all in n_all.
-- docs/coding.md lists the columns, which analysts' suites name: add to them, but remove none.

-- name: base_pairs
-- A cohort's faults are those of its base reference, so the checks pass over it.
select * from dx_store.pairs where reference_id not in (select source_id from dx_store.cohorts);

-- name: entries
select
    sources.source, sources.role, files.file, typed.file_row, typed.case_id, typed.diagnosis,
    typed.rank, if(sources.is_lower_better, 0 - typed.score, typed.score) as score
from dx_store.typed_entries as typed
inner join dx_store.sources as sources using (source_id)
left join dx_store.files as files using (file_id)
order by typed.file_id, typed.file_row;

-- name: attributes
select files.file, file_row, case_id, attribute, value, if(attributes.kind = 'number', number, null) as number
from dx_store.attributes as attributes
left join dx_store.files as files using (file_id)
where attribute is not null
order by file_id, file_row;

-- name: codes
with typed as (
    select source_id, coalesce(code, diagnosis) as spelling, count(*) as n_rows,
        -- The file and the row in one number, so that min gives the first place.
        min((cast(file_id as bigint) << 32) + file_row) as place
    from dx_store.typed_entries
    left join dx_store.alternatives using (source_id, diagnosis)
    where diagnosis is not null
    group by all
),

allowed as (
    select distinct codings.diagnosis_id
    from dx_store.vocabulary as vocabulary
    inner join dx_store.codings as codings on vocabulary.code = codings.spelling
)

select
    sources.source,
    sources.role,
    files.file,
    typed.place & 4294967295 as file_row,
    spellings.tidy as value,
    diagnoses.diagnosis,
    typed.n_rows,
    case
        when exists (from allowed) then cast(allowed.diagnosis_id is not null as integer)
    end as in_vocabulary,
    -- Its folded text, unless the vocabulary or an alias vouches for it.
    case
        when allowed.diagnosis_id is null and codings.term_id = codings.diagnosis_id
            then spellings.term
    end as unvouched,
    -- A judge of every pair has seen it, and it is words rather than a code.
    exists (from dx_store.judges where kind <> 'person')
        and not regexp_matches(spellings.term, '^[^ ]*[0-9][^ ]*$') as is_judged
from typed
inner join dx_store.sources as sources using (source_id)
inner join dx_store.spellings as spellings using (spelling)
inner join dx_store.codings as codings using (spelling)
inner join dx_store.diagnoses as diagnoses using (diagnosis_id)
left join allowed using (diagnosis_id)
left join dx_store.files as files on typed.place >> 32 = files.file_id
where sources.layout not in ('hit-rank', 'judge')
order by typed.n_rows desc, value, sources.source;

-- name: answers
select source, file, file_row, case_id, case_id as value, left(diagnoses, 80) as diagnoses
from metrics_v1.answers
order by source, file, file_row;

-- name: free_text
select
    source,
    reference,
    share_found,
    share_known,
    greatest(share_found, share_known) as share_matching,
    round(100 * share_found) as percent_found
from dx_store.free_text
where reference not in (select source from dx_store.sources where layout = 'cohort')
order by reference, source;

-- name: vocabulary
select code, label from dx_store.vocabulary order by code;

-- name: first_files
select links.source_id, arg_min(files.file, files.file_id) as file
from dx_store.source_files as links
inner join dx_store.files as files using (file_id)
group by links.source_id;

-- name: sources
with lengths as (
    select
        coverage.source_id,
        count(*) as n_cases,
        min(coalesce(lists.n, 0)) as shortest,
        max(coalesce(lists.n, 0)) as longest,
        round(avg(coalesce(lists.n, 0)), 1) as mean_length
    from dx_store.coverage as coverage
    left join (
        select list_id, case_key, count(*) as n from dx_store.entries where is_usual group by all
    ) as lists on coverage.source_id = lists.list_id and coverage.case_key = lists.case_key
    where coverage.is_covered
    group by coverage.source_id
),

scores as (
    select source_id, if(min(score) = max(score), 1, 2) as n_scores
    from dx_store.typed_entries
    group by source_id
    having count(score) > 1
)

select
    sources.source,
    sources.role,
    files.file,
    lengths.n_cases,
    lengths.shortest,
    if(states.has_usual, lengths.longest, null) as longest,
    lengths.mean_length,
    scores.n_scores,
    case when (select count(distinct role) from dx_store.sources) = 2 then (
        select count(*)
        from ({base_pairs}) as pairs
        where sources.source_id in (pairs.source_id, pairs.reference_id)
    ) end as n_pairs
from dx_store.sources as sources
inner join dx_store.source_states as states using (source_id)
left join ({first_files}) as files using (source_id)
left join lengths using (source_id)
left join scores using (source_id)
where sources.layout <> 'cohort'
order by sources.source;

-- name: score_ranges
select
    sources.source,
    files.file,
    if(sources.is_lower_better, 0 - ranges.highest, ranges.lowest) as lowest_score,
    if(sources.is_lower_better, 0 - ranges.lowest, ranges.highest) as highest_score
from (
    select source_id, min(score) as lowest, max(score) as highest
    from dx_store.typed_entries
    group by source_id
    having count(score) > 1
) as ranges
inner join dx_store.sources as sources using (source_id)
left join ({first_files}) as files using (source_id)
order by sources.source;

-- name: pair_diagnoses
select
    pair_id,
    diagnosis_id,
    count(*) filter (is_listed) as n_listed,
    count(*) filter (is_reference) as n_reference
from dx_store.judged
group by all;

-- name: pairs
with codes as (
    select
        pair_id,
        count(*) filter (n_listed > 0 and n_reference > 0) as n_shared_codes,
        least(count(*) filter (n_listed > 0), count(*) filter (n_reference > 0)) as n_possible
    from ({pair_diagnoses})
    group by pair_id
),

answered as (
    select pairs.pair_id, count(*) as n_answered
    from dx_store.pairs as pairs
    inner join dx_store.pair_cases as cases using (pair_id)
    inner join dx_store.coverage as coverage using (source_id, case_key)
    where coverage.is_named
    group by pairs.pair_id
)

select
    pairs.source,
    pairs.reference,
    files.file,
    pairs.n_cases,
    pairs.n_unscored,
    coalesce(answered.n_answered, 0) as n_answered,
    codes.n_shared_codes,
    codes.n_shared_codes / nullif(codes.n_possible, 0) as shared_codes
from ({base_pairs}) as pairs
left join ({first_files}) as files using (source_id)
left join answered using (pair_id)
left join codes using (pair_id)
order by pairs.reference, pairs.source;

-- name: one_sided
-- The cases that one side of a pair names, and the other does not cover by name.
with sides as (
    select pair_id, source_id, source_id as side_id, reference_id as other_id from ({base_pairs})
    union all
    select pair_id, source_id, reference_id, source_id from ({base_pairs})
)

select
    sides.pair_id,
    sides.side_id,
    sides.side_id = sides.source_id as is_tested,
    not coalesce(other.is_named, false) as is_unknown,
    scored.case_key is not null as is_scored,
    cases.case_id,
    if(is_unknown, null, cases.case_id) as other_case_id,
    case
        when is_scored then 'both'
        when side.is_covered then if(is_tested, 'source', 'reference')
        when coalesce(other.is_covered, not is_tested and tested.absent = 'empty')
            then if(is_tested, 'reference', 'source')
        else 'neither'
    end as covered_by
from sides
inner join dx_store.sources as tested on sides.source_id = tested.source_id
inner join dx_store.coverage as side on sides.side_id = side.source_id and side.is_named
left join dx_store.coverage as other
    on sides.other_id = other.source_id and side.case_key = other.case_key
left join dx_store.pair_cases as scored
    on sides.pair_id = scored.pair_id and side.case_key = scored.case_key
inner join dx_store.cases as cases on side.case_key = cases.case_key
where is_unknown or (not other.is_covered and (side.is_covered or is_tested));

-- name: located_cases
-- Finishes a query whose table `found` has pair_id, side_id, case_id and covered_by.
-- A suite may accept one kind of cover, so each kind is counted apart, and keeps a row.
first_found as (from found order by pair_id, case_id limit 1000),

kept as (
    select *
    from (
        select *, false as is_extra from first_found
        union all
        select distinct on (covered_by) *, true
        from (from found anti join first_found using (covered_by) order by pair_id, case_id)
    )
    inner join (select covered_by, count(*) as n_all from found group by all) using (covered_by)
),

places as (
    select kept.side_id, kept.case_id, min((typed.file_id, typed.file_row)) as place
    from kept
    inner join dx_store.typed_entries as typed
        on kept.side_id = typed.source_id and kept.case_id = typed.case_id
    group by all
)

select pairs.source, pairs.reference, files.file, place[2] as file_row, case_id as value, kept.*
from kept
inner join dx_store.pairs as pairs using (pair_id)
left join places using (side_id, case_id)
left join dx_store.files as files on place[1] = files.file_id
order by is_extra, pairs.reference, pairs.source, file_row;

-- name: unscored_cases
with found as (select *, 1 as n_sides from ({one_sided}) where not is_scored),
{located_cases};

-- name: unanswered_cases
with found as (select *, 1 as n_sides from ({one_sided}) where is_scored and not is_tested),
{located_cases};

-- name: near_case_ids
with unknown as (
    select
        *,
        -- Without letter case, a float's .0, leading zeros, or punctuation that parts no digits.
        regexp_replace(regexp_replace(regexp_replace(
            regexp_replace(lower(case_id), '[.,]0+$', ''),
            '(^|\D)0+(\d)', '\1\2', 'g'),
            '(\d)[^\pL\d]+(\d)', '\1x\2', 'g'),
            '[^\pL\d]', '', 'g'
        ) as likeness
    from ({one_sided})
    where is_unknown
),

found as (
    select
        tested.pair_id, tested.side_id, tested.case_id, tested.covered_by, truth.near, truth.n_near
    from unknown as tested
    inner join (
        select pair_id, likeness, min(case_id) as near, count(*) as n_near
        from unknown
        where not is_tested
        group by all
    ) as truth using (pair_id, likeness)
    where tested.is_tested
),
{located_cases};

-- name: reference_diagnoses
with places as (
    select typed.source_id, codings.diagnosis_id, min((typed.file_id, typed.file_row)) as place
    from dx_store.typed_entries as typed
    inner join dx_store.codings as codings on typed.diagnosis = codings.spelling
    where typed.source_id in (select reference_id from dx_store.pairs)
    group by all
)

select
    pairs.source, pairs.reference, files.file, place[2] as file_row, diagnoses.diagnosis as value,
    counts.n_listed, counts.n_reference
from ({pair_diagnoses}) as counts
inner join ({base_pairs}) as pairs using (pair_id)
inner join dx_store.diagnoses as diagnoses using (diagnosis_id)
left join places
    on pairs.reference_id = places.source_id and counts.diagnosis_id = places.diagnosis_id
left join dx_store.files as files on place[1] = files.file_id
where counts.n_reference > 0 and pairs.has_lists
order by counts.n_reference desc, value, pairs.source;

-- name: verdicts
-- The rows of users' files. A verdict with no case is looked for in every case.
with verdicts as (
    select rulings.*, listed_as.term_id, judged_as.diagnosis_id
    from dx_store.all_rulings as rulings
    inner join dx_store.codings as listed_as on rulings.listed = listed_as.spelling
    left join dx_store.codings as judged_as on rulings.diagnosis = judged_as.spelling
    where is_match is not null and (case_id is not null or file_id is not null)
),

listed as (
    select typed.case_id, codings.term_id, min(typed.diagnosis) as entry
    from dx_store.typed_entries as typed
    inner join dx_store.codings as codings on typed.diagnosis = codings.spelling
    semi join verdicts using (term_id)
    semi join dx_store.pairs using (source_id)
    group by grouping sets ((typed.case_id, codings.term_id), (codings.term_id))
),

truth as (
    select cases.case_id, entries.diagnosis_id
    from dx_store.entries as entries
    inner join dx_store.cases as cases using (case_key)
    semi join verdicts using (diagnosis_id)
    where entries.list_id in (select reference_id from dx_store.pairs)
    group by grouping sets ((cases.case_id, entries.diagnosis_id), (entries.diagnosis_id))
)

select
    files.file,
    verdicts.file_id,
    verdicts.file_row,
    verdicts.listed as value,
    verdicts.case_id,
    if(verdicts.diagnosis is null or truth.diagnosis_id is not null, listed.entry, null)
        as ruled_entry,
    cast(ruled_entry is not null as integer) as n_uses
from verdicts
left join dx_store.files as files using (file_id)
left join listed
    on verdicts.case_id is not distinct from listed.case_id and verdicts.term_id = listed.term_id
left join truth
    on verdicts.case_id is not distinct from truth.case_id
    and verdicts.diagnosis_id = truth.diagnosis_id
order by verdicts.file_id, verdicts.file_row;

-- name: located_entries
-- Finishes a query whose table `found` has source_id, case_id and diagnosis_id.
kept as (
    select *, (select count(*) from found) as n_all
    from found
    order by source_id, case_id, diagnosis_id
    limit 1000
),

places as (
    select
        source_id,
        case_id,
        kept.diagnosis_id,
        min((typed.file_id, typed.file_row)) as first_place,
        max((typed.file_id, typed.file_row)) as place
    from kept
    inner join dx_store.typed_entries as typed using (source_id, case_id)
    inner join dx_store.codings as codings
        on typed.diagnosis = codings.spelling and kept.diagnosis_id = codings.diagnosis_id
    group by all
)

select
    sources.source, files.file, place[2] as file_row, diagnoses.diagnosis as value, kept.*,
    first_files.file as first_file, first_place[2] as first_row
from kept
inner join places using (source_id, case_id, diagnosis_id)
inner join dx_store.sources as sources using (source_id)
inner join dx_store.diagnoses as diagnoses using (diagnosis_id)
left join dx_store.files as files on place[1] = files.file_id
left join dx_store.files as first_files on first_place[1] = first_files.file_id
order by sources.source, place;

-- name: duplicates
-- Only a source with fewer entries than typed rows can have any, so the others are not searched.
with shrunk as (
    select source_id
    from (select source_id, sum(n_rows) as n_typed from dx_store.source_spellings group by all)
    inner join (select list_id as source_id, count(*) as n_merged from dx_store.entries group by all)
        using (source_id)
    -- These layouts repeat a case's label for each source in the file.
    semi join (from dx_store.sources where layout not in ('judge', 'binary')) using (source_id)
    where n_typed > n_merged
),

found as (
    select typed.source_id, typed.case_id, codings.diagnosis_id, count(*) as n_rows
    from dx_store.typed_entries as typed
    semi join shrunk using (source_id)
    inner join dx_store.codings as codings on typed.diagnosis = codings.spelling
    group by all
    having count(*) > 1
),
{located_entries};

-- name: repeated_entries
-- The first and the last row of each.
select
    source,
    unnest([first_file, file]) as file,
    unnest([first_row, file_row]) as file_row,
    value,
    case_id,
    value as diagnosis,
    n_rows,
    n_all
from ({duplicates});

-- name: ambiguous
with found as (
    select pairs.source_id, cases.case_id, coded.diagnosis_id, credits.is_ambiguous, 2 as n_fits
    from dx_store.credits as credits
    inner join dx_store.pairs as pairs on credits.list_id = pairs.pair_id
    inner join dx_store.cases as cases using (case_key)
    inner join dx_store.codings as coded using (term_id)
    where credits.is_ambiguous
    group by all
),
{located_entries};

-- name: misordered
with gains as (
    select
        list_id as source_id,
        case_key,
        diagnosis_id,
        score,
        lag(score) over (partition by list_id, case_key order by rank, score desc) as score_above
    from dx_store.entries
    where list_id in (select source_id from dx_store.sources where has_ranks and has_scores)
),

found as (
    select
        source_id, cases.case_id, diagnosis_id, score, score_above, score - score_above as score_gain
    from gains
    inner join dx_store.cases as cases using (case_key)
    where score > score_above
),
{located_entries};

-- name: prevalences
with sizes as (
    select source_id, count(*) as n_cases from dx_store.coverage where is_covered group by all
)

select sources.source, diagnoses.diagnosis as value, count(*) as n_reference, sizes.n_cases
from dx_store.sources as sources
inner join sizes using (source_id)
inner join dx_store.entries as entries on sources.source_id = entries.list_id
inner join dx_store.diagnoses as diagnoses using (diagnosis_id)
where sources.role = 'reference' and sources.layout not in ('judge', 'cohort') and entries.is_usual
group by all
order by n_reference, value;

-- name: references
select
    sources.source,
    count(value) as n_diagnoses,
    round(100 * coalesce(min(n_reference / n_cases), 0), 2) as lowest,
    round(100 * coalesce(max(n_reference / n_cases), 0), 2) as highest,
    lowest || '%' || if(lowest < highest, ' to ' || highest || '%', '') as span,
    round(100 * avg(greatest(n_reference, n_cases - n_reference) / n_cases), 1) as no_skill_percent
from dx_store.sources as sources
left join ({prevalences}) using (source)
where sources.role = 'reference' and sources.layout not in ('judge', 'cohort')
group by sources.source
order by sources.source;
