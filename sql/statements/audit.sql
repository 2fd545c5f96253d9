-- Which cases an audit rests on. These run on the study as the auditor alone scores it.

-- name: drawn
-- A further draw waits for its first verdict, or its cases with nothing to rule on would count alone.
with begun as (
    select samples.draw
    from dx_store.review_samples as samples
    inner join dx_store.filed_rulings as rulings on samples.case_id = rulings.case_id
    where samples.judge = $judge and rulings.judge = $judge and rulings.is_match is not null
)

select distinct cases.case_key
from dx_store.review_samples as samples
inner join dx_store.cases as cases on samples.case_id = cases.case_id
where samples.judge = $judge
    and (samples.draw in (select draw from begun) or not exists (select 1 from begun));

-- name: first_draws
-- Cases that first could be drawn at the same time have had the same chance since. If the sample
-- holds none of them, it does not stand for them.
with framed as (
    select cases.case_key, frames.draw
    from dx_store.review_frames as frames
    inner join dx_store.cases as cases on frames.case_id = cases.case_id
    where frames.judge = $judge
)

select case_key, draw
from framed
where draw in (select draw from framed where case_key in ({drawn}));

-- name: reached
select case_key
from dx_store.cases
where case_id in (
    select case_id
    from dx_store.review_frames
    where judge = $audit_judge and list_contains($audit_draws, draw)
);

-- name: n_later
select count(distinct scored.case_key) as n
from dx_store.pair_cases as scored
inner join dx_store.pairs as pairs on scored.pair_id = pairs.pair_id
where pairs.has_lists and scored.case_key not in ({reached});

-- name: fellow_reviewers
-- The people whose cases follow the audited ones: they lie within those, hold them all, or share more
-- or fewer of them than chance allows. Unlike the rest, this runs on the study with all its judges.
-- A case with only exact matches or empty lists needs no verdict, so it tells nothing.
with eligible as (
    select case_id
    from dx_store.cases
    where case_key in (select case_key from dx_store.judged where is_reference)
        and (
            case_key in (select case_key from dx_store.judged where is_listed and matched_by is distinct from 'exact')
            or case_key in (select case_key from dx_store.answer_items where item is not null)
        )
        and (
            case_id in (select case_id from dx_store.review_frames where judge = $judge)
            or not exists (select 1 from dx_store.review_frames where judge = $judge)
        )
),

seen as (
    select distinct judge, case_id
    from dx_store.filed_rulings
    where is_match is not null and case_id in (select case_id from eligible)
),

audited as (
    select case_id
    from seen
    where judge = $judge
        and (
            case_id in (select case_id from dx_store.review_samples where judge = $judge)
            or not exists (select 1 from dx_store.review_samples where judge = $judge)
        )
),

shares as (
    select
        judge,
        cast(count(*) as double) as n_seen,
        cast(count(audited.case_id) as double) as n_shared,
        (select cast(count(*) as double) from audited) as n_audited,
        (select cast(count(*) as double) from eligible) as n_cases
    from seen
    left join audited on seen.case_id = audited.case_id
    group by judge
)

select judge
from shares
inner join dx_store.ordered_judges as judges using (judge)
where judge <> $judge
    and judges.kind = 'person'
    and n_audited > 0
    and greatest(n_seen, n_audited) < n_cases
    and (
        n_shared in (n_seen, n_audited)
        -- The chi-square of their two-by-two table, at 1%. To leave a judge out in error biases nothing.
        or n_cases * power(n_shared * n_cases - n_seen * n_audited, 2)
        > 6.63 * n_seen * (n_cases - n_seen) * n_audited * (n_cases - n_audited)
    )
order by judges.place;

-- name: case_ids
select case_id from dx_store.cases where list_contains($case_keys, case_key);

-- name: ruled
select case_key from dx_store.opinions
union
select case_key from dx_store.answer_opinions
union
select cases.case_key
from dx_store.all_rulings as rulings
inner join dx_store.cases as cases on rulings.case_id = cases.case_id;

-- name: unsettled
-- The cases in which a pair has an entry that still needs a verdict. An entry needs none once it
-- is accepted, or rejected for every reference diagnosis, or if it matches by code and has no row.
with listed as (
    select typed.source_id, cases.case_key, codings.term_id, codings.diagnosis_id
    from dx_store.typed_entries as typed
    inner join dx_store.codings as codings on typed.diagnosis = codings.spelling
    inner join dx_store.cases as cases on typed.case_id = cases.case_id
    union
    select source_id, case_key, term_id, diagnosis_id from dx_store.combined_entries
),

blanks as (
    select distinct cases.case_key, codings.term_id
    from dx_store.rulings as rulings
    inner join dx_store.cases as cases on rulings.case_id = cases.case_id
    inner join dx_store.codings as codings on rulings.listed = codings.spelling
    where rulings.is_match is null
),

entries as (
    select
        pairs.source,
        pairs.reference,
        listed.case_key,
        bool_or(coalesce(opinions.is_match, false)) as is_accepted,
        count(opinions.is_match) = count(*) as is_fully_ruled,
        bool_or(
            (listed.diagnosis_id = truth.diagnosis_id or sharing.listed_id is not null)
            and opinions.is_match is null
        ) as is_exact,
        count(blanks.term_id) > 0 as is_blank
    from dx_store.pairs as pairs
    inner join dx_store.base_pairs as bases on pairs.pair_id = bases.pair_id
    inner join dx_store.judged as truth on pairs.pair_id = truth.pair_id and truth.is_reference
    inner join listed on pairs.source_id = listed.source_id and truth.case_key = listed.case_key
    left join dx_store.opinions as opinions
        on bases.base_pair_id = opinions.pair_id
        and listed.case_key = opinions.case_key
        and listed.term_id = opinions.term_id
        and truth.diagnosis_id = opinions.diagnosis_id
    left join dx_store.relatives as sharing
        on listed.diagnosis_id = sharing.listed_id
        and truth.diagnosis_id = sharing.diagnosis_id
        and sharing.relation = 'alternative'
    left join blanks on listed.case_key = blanks.case_key and listed.term_id = blanks.term_id
    where list_contains($case_keys, truth.case_key)
    group by pairs.source, pairs.reference, listed.case_key, listed.term_id
),

answers as ({sampled_answers})

select distinct source, reference, case_key, is_blank
from entries
anti join (from answers where is_ruled or not ({has_ruled_on_entries})) using (source, reference, case_key)
where not (is_accepted or is_fully_ruled or (is_exact and not is_blank))
union
-- An auditor of whole answers alone has to rule on each, whatever was read from it.
select source, reference, case_key, is_blank
from answers
where not is_ruled and (is_blank or not ({has_ruled_on_entries}));

-- name: sampled_answers
select
    pairs.source,
    pairs.reference,
    items.case_key,
    opinions.rank is not null as is_ruled,
    items.item in (select item from dx_store.answer_rulings where rank is null) as is_blank
from dx_store.pairs as pairs
inner join dx_store.base_pairs as bases on pairs.pair_id = bases.pair_id
inner join dx_store.answer_items as items on bases.base_pair_id = items.pair_id
left join dx_store.answer_opinions as opinions
    on items.pair_id = opinions.pair_id and items.case_key = opinions.case_key
where (items.item is not null or opinions.rank is not null) and list_contains($case_keys, items.case_key);

-- name: has_ruled_on_entries
select exists (from dx_store.all_rulings where is_match is not null)
    or not exists (from dx_store.answer_rulings where rank is not null);

-- name: of_whole_answers
-- Whether no sampled answer counts by the rulings on its entries.
select coalesce(bool_and(is_ruled), false) or not ({has_ruled_on_entries}) as does
from ({sampled_answers});

-- name: open_answers
select source, reference, case_key from dx_store.open_answers where not is_blank;

-- name: prose_sources
select source from dx_store.sources where layout = 'prose';
