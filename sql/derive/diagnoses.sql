-- Name each diagnosis as the vocabulary spells it, else as a reference does, else in the
-- least spelling by code point.
insert into dx_store.diagnoses
with claims as (
    select code as spelling, 1 as priority from dx_store.vocabulary
    union all
    select spelled.spelling, case when sources.role = 'reference' then 2 else 3 end
    from dx_store.source_spellings as spelled
    inner join dx_store.sources as sources on spelled.source_id = sources.source_id
    union all
    select diagnosis, 4 from dx_store.scopes
    union all
    select code, 4 from dx_store.aliases
    union all
    select code, 4 from dx_store.alternatives
),

names as (
    select
        spellings.term_id as diagnosis_id,
        coalesce(
            min(case when claims.priority = 1 then spellings.tidy end),
            min(case when claims.priority = 2 then spellings.tidy end),
            min(case when claims.priority = 3 then spellings.tidy end),
            min(spellings.tidy)
        ) as diagnosis
    from claims
    inner join dx_store.spellings as spellings on claims.spelling = spellings.spelling
    group by spellings.term_id
),

-- A code rolled up by an alias hands on its cannot-miss flag, but not its label or group.
described as (
    select
        codings.diagnosis_id,
        min(case when codings.term_id = codings.diagnosis_id then vocabulary.label end) as label,
        min(case when codings.term_id = codings.diagnosis_id then vocabulary.diagnosis_group end)
            as diagnosis_group,
        bool_or(vocabulary.is_cannot_miss) as is_cannot_miss
    from dx_store.vocabulary as vocabulary
    inner join dx_store.codings as codings on vocabulary.code = codings.spelling
    group by codings.diagnosis_id
),

-- Alternatives are cannot-miss if one is, and have a group if all share it.
inherited as (
    select
        alternatives.diagnosis_id,
        case
            when count(described.diagnosis_group) = count(*)
                and min(described.diagnosis_group) = max(described.diagnosis_group)
                then min(described.diagnosis_group)
        end as diagnosis_group,
        bool_or(described.is_cannot_miss) as is_cannot_miss
    from dx_store.alternative_codes as alternatives
    left join described on alternatives.code_id = described.diagnosis_id
    group by alternatives.diagnosis_id
),

ids as (
    select diagnosis_id, diagnosis_id as stands_for_id from names
    union
    select diagnosis_id, stands_for_id from dx_store.credits where diagnosis_id <> stands_for_id
)

select
    ids.diagnosis_id,
    ids.stands_for_id,
    names.diagnosis
        || case when ids.diagnosis_id = ids.stands_for_id then '' else ' (ruled out)' end
        as diagnosis,
    described.label,
    coalesce(described.diagnosis_group, inherited.diagnosis_group) as diagnosis_group,
    coalesce(described.is_cannot_miss, inherited.is_cannot_miss, false) as is_cannot_miss
from ids
inner join names on ids.stands_for_id = names.diagnosis_id
left join described on names.diagnosis_id = described.diagnosis_id
left join inherited on names.diagnosis_id = inherited.diagnosis_id;
