-- The results that a claim's sources lack, and the study as if they had gone against the claim.

-- name: side
select
    {pair_id} as pair_id,
    {partner_id} as partner_id,
    {has_every_case} as has_every_case,
    {place} as place,
    {n_members} as n_members,
    {n_readings} as n_readings,
    {is_favoured} as is_favoured,
    {panel} as panel;

-- name: other_arms
-- The cases of the sources that share none with this one, which was never meant to test them.
-- They include those that such a source alone was given, and has no result for.
select distinct tested.pair_id, theirs.case_key, coalesce(ours.is_named, false) as is_blank
from dx_store.pairs as tested
inner join dx_store.pairs as other on tested.reference_id = other.reference_id
inner join dx_store.coverage as theirs on other.source_id = theirs.source_id
left join dx_store.indeterminates as unclear
    on theirs.source_id = unclear.source_id and theirs.case_key = unclear.case_key
left join dx_store.coverage as ours
    on tested.source_id = ours.source_id and theirs.case_key = ours.case_key
where tested.pair_id in ({pair_ids})
    and (
        theirs.is_covered
        or unclear.case_key is not null
        or (theirs.is_named and not coalesce(ours.is_named, false))
    )
    and other.n_cases > 0
    and other.pair_id not in (
        select pair_id
        from dx_store.pair_cases
        where case_key in (select case_key from dx_store.pair_cases where pair_id in ({pair_ids}))
    );

-- name: missing
-- A reader is not meant to read every case, only those that they read under the other source, and
-- their turn of those that nobody read: each of these lacks as many readings as a case usually has.
select
    fates.pair_id,
    fates.case_key,
    fates.diagnosis_id,
    fates.truth = 'present' as is_present,
    (fates.truth = 'present') = sides.is_favoured as is_called
from dx_store.case_fates as fates
inner join ({sides}) as sides on fates.pair_id = sides.pair_id
left join dx_store.pair_cases as partner
    on sides.partner_id = partner.pair_id and fates.case_key = partner.case_key
left join (
    select distinct members.panel, scored.case_key
    from ({sides}) as members
    inner join dx_store.pair_cases as scored on members.pair_id = scored.pair_id
) as of_any_member on sides.panel = of_any_member.panel and fates.case_key = of_any_member.case_key
left join ({other_arms}) as elsewhere
    on fates.pair_id = elsewhere.pair_id and fates.case_key = elsewhere.case_key
where fates.is_in_cohort
    and (elsewhere.case_key is null or fates.result = 'indeterminate')
    and fates.truth not in ('none', 'indeterminate')
    and (
        fates.result = 'indeterminate'
        or (fates.result = 'none' and (sides.has_every_case or partner.case_key is not null))
        or (
            fates.result = 'none'
            and of_any_member.case_key is null
            and (fates.case_key + sides.place) % sides.n_members < sides.n_readings
        )
    );

-- name: n_excused
-- The blank results that are taken as another arm's.
select count(*) as n_excused
from ({other_arms}) as elsewhere
inner join dx_store.case_fates as fates
    on elsewhere.pair_id = fates.pair_id and elsewhere.case_key = fates.case_key
where elsewhere.is_blank
    and fates.is_in_cohort
    and fates.result = 'none'
    and fates.truth not in ('none', 'indeterminate');

-- name: n_missing
select count(*) as n_missing from ({missing}) as missing;

-- name: pair_cases
-- This and the next stand in for their tables.
select pair_id, case_key from dx_store.pair_cases
union all
select pair_id, case_key from ({missing}) as missing;

-- name: judged
-- A positive call is above every score, and a negative one is unlisted, which is below them all.
select
    pair_id, case_key, diagnosis_id, rank, score, is_listed, is_usual, is_reference, is_primary,
    matched_by
from dx_store.judged
union all
select
    missing.pair_id,
    missing.case_key,
    missing.diagnosis_id,
    case when missing.is_called then 1 end,
    case when missing.is_called and pairs.has_scores then cast('Infinity' as double) end,
    missing.is_called,
    missing.is_called,
    missing.is_present,
    cast(null as boolean),
    cast(null as text)
from ({missing}) as missing
inner join dx_store.pairs as pairs on missing.pair_id = pairs.pair_id
where missing.is_called or missing.is_present;
