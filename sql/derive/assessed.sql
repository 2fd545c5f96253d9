-- The diagnoses that a source assesses: those within all its limits, which are its columns,
-- its --only, and the scopes of its members. One code brings in a diagnosis with alternatives.
insert into dx_store.assessed
with limits as (
    select scopes.source_id, scopes.kind as limit_name, codings.diagnosis_id
    from dx_store.scopes as scopes
    inner join dx_store.codings as codings on scopes.diagnosis = codings.spelling
    union
    select scopes.source_id, scopes.kind, alternatives.diagnosis_id
    from dx_store.scopes as scopes
    inner join dx_store.codings as codings on scopes.diagnosis = codings.spelling
    inner join dx_store.alternative_codes as alternatives
        on codings.diagnosis_id = alternatives.code_id
    union
    select members.source_id, cast(members.member_id as text), assessed.diagnosis_id
    from dx_store.members as members
    inner join dx_store.source_states as states on members.member_id = states.source_id
    left join dx_store.assessed as assessed on members.member_id = assessed.source_id
    where states.is_scoped
),

totals as (
    select source_id, count(distinct limit_name) as n_limits from limits group by source_id
)

select limits.source_id, limits.diagnosis_id
from limits
inner join totals on limits.source_id = totals.source_id
inner join dx_store.sources as sources on limits.source_id = sources.source_id
inner join dx_store.pending as pending on limits.source_id = pending.source_id
where sources.depth = $stage and limits.diagnosis_id is not null
group by limits.source_id, limits.diagnosis_id, totals.n_limits
having count(*) = totals.n_limits;
