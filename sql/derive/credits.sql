-- The reference diagnosis that each listed text earns credit for, if any: the one that `given`
-- names, else the exact one, else one that shares a code, else the one that the first judge
-- accepts, else the nearest relative.
-- Of equal ones it takes one that no other entry has by name, then the best ranked.
insert into dx_store.credits
with listed as (
    select pair_id as list_id, case_key, term_id, diagnosis_id, list_position
    from dx_store.pending_texts
),

candidates as (
    select
        listed.list_id,
        listed.case_key,
        listed.term_id,
        listed.list_position,
        truth.diagnosis_id,
        truth.rank as reference_rank,
        listed.diagnosis_id = truth.diagnosis_id as is_exact,
        listed.term_id = truth.term_id as is_same_text,
        relatives.relation,
        -- The ontology grades only its credit, which is further than the concept itself.
        case
            when judges.kind = 'ontology' then case when opinions.grade is null then 0 else 1 end
            else relatives.steps
        end as steps,
        opinions.judge,
        opinions.place,
        coalesce(opinions.is_named, false) as is_named,
        opinions.is_match as ruling
    from listed
    inner join dx_store.due_pairs as pairs on listed.list_id = pairs.list_id
    inner join dx_store.entries as truth
        on pairs.reference_id = truth.list_id and listed.case_key = truth.case_key
    left join dx_store.pending_scopes as scopes
        on pairs.pair_id = scopes.pair_id and truth.diagnosis_id = scopes.diagnosis_id
    left join dx_store.relatives as relatives
        on listed.diagnosis_id = relatives.listed_id and truth.diagnosis_id = relatives.diagnosis_id
    left join dx_store.opinions as opinions
        on listed.list_id = opinions.pair_id
        and listed.case_key = opinions.case_key
        and listed.term_id = opinions.term_id
        and truth.diagnosis_id = opinions.diagnosis_id
        and opinions.is_first
    left join dx_store.judges as judges on opinions.judge = judges.judge
    where truth.is_usual and (scopes.pair_id is not null or not pairs.is_scoped)
),

plain_scopes as (
    select pair_id, diagnosis_id
    from dx_store.pending_scopes
    where diagnosis_id not in (select diagnosis_id from dx_store.alternative_codes)
),

options as (
    select
        list_id,
        case_key,
        term_id,
        list_position,
        diagnosis_id as stands_for_id,
        false as is_ruled_out,
        case
            when is_named
                and judge = 'given'
                and place = min(place) over (partition by list_id, case_key, term_id) then 0
            when is_exact then 1
            else 2
        end as priority,
        case when relation = 'alternative' then 0 else place end as place,
        is_named,
        steps,
        reference_rank,
        case
            when is_same_text then 'exact'
            when is_exact then 'alias'
            when relation = 'alternative' then relation
            when ruling then 'verdict'
            else relation
        end as matched_by
    from candidates
    where coalesce(ruling, is_exact or relation is not null)
    union all
    -- An exact code that a judge rules wrong must not match.
    select
        list_id, case_key, term_id, list_position, diagnosis_id, true, 3, 0, false, 0, 0,
        cast(null as text)
    from candidates
    where is_exact and not ruling
    union all
    -- A relative from outside the scope is credited when right, so it is charged when wrong.
    -- So is one with alternatives, and always to a single code.
    select
        listed.list_id,
        listed.case_key,
        listed.term_id,
        listed.list_position,
        relatives.diagnosis_id,
        refused.list_id is not null,
        4,
        0,
        false,
        relatives.steps,
        0,
        cast(null as text)
    from listed
    inner join dx_store.relatives as relatives on listed.diagnosis_id = relatives.listed_id
    inner join plain_scopes as scopes
        on listed.list_id = scopes.pair_id and relatives.diagnosis_id = scopes.diagnosis_id
    left join plain_scopes as listed_scope
        on listed.list_id = listed_scope.pair_id and listed.diagnosis_id = listed_scope.diagnosis_id
    left join candidates as refused
        on listed.list_id = refused.list_id
        and listed.case_key = refused.case_key
        and listed.term_id = refused.term_id
        and relatives.diagnosis_id = refused.diagnosis_id
    where listed_scope.pair_id is null
),

terms as (
    select distinct term_id, term from dx_store.spellings
),

-- A ruled-out code becomes a diagnosis apart. Ids are positive, so its negation is a free one.
identified as (
    select *, case when is_ruled_out then -stands_for_id else stands_for_id end as diagnosis_id
    from options
),

contested as (
    select
        *,
        min(priority) over (partition by list_id, case_key, diagnosis_id) < 2 as is_taken,
        count(*) over (partition by list_id, case_key, term_id, priority, place, is_named, steps)
            as n_equal
    from identified
),

preferred as (
    select
        options.*,
        row_number() over (
            partition by options.list_id, options.case_key, options.term_id
            order by
                options.priority,
                options.place nulls last,
                options.is_named desc,
                options.steps nulls last,
                options.is_taken,
                options.reference_rank nulls last,
                terms.term
        ) as preference
    from contested as options
    inner join terms on options.stands_for_id = terms.term_id
)

select
    list_id,
    case_key,
    term_id,
    diagnosis_id,
    stands_for_id,
    -- Merged entries are explained by the one that gives them their rank.
    first_value(matched_by) over (
        partition by list_id, case_key, diagnosis_id
        order by list_position nulls last, priority, steps nulls last, matched_by desc nulls last
    ) as matched_by,
    priority = 2 and n_equal > 1 as is_ambiguous
from preferred
where preference = 1;
