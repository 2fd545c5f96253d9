-- What each source can be scored on.
insert into dx_store.source_states
with typed as (
    select
        source_id,
        min(lowest_score) as lowest,
        max(highest_score) as highest,
        sum(n_verdicts) as n_verdicts
    from dx_store.source_spellings
    group by source_id
),

inherited as (
    select
        members.source_id,
        -- A cohort of a judge's ranks has no diagnoses to agree on.
        bool_and(states.has_usual and member.layout <> 'judge') as has_usual,
        bool_or(states.is_scoped) as is_scoped,
        bool_and(states.has_probabilities) as has_probabilities,
        bool_or(states.has_verdicts) as has_verdicts
    from dx_store.members as members
    inner join dx_store.source_states as states on members.member_id = states.source_id
    inner join dx_store.sources as member on members.member_id = member.source_id
    group by members.source_id
),

cut as (
    select cutoffs.source_id, codings.diagnosis_id
    from dx_store.cutoffs as cutoffs
    left join dx_store.codings as codings on cutoffs.diagnosis = codings.spelling
),

lacking_cutoff as (
    select distinct assessed.source_id
    from dx_store.assessed as assessed
    where not exists (
        select 1
        from cut
        where cut.source_id = assessed.source_id
            and coalesce(cut.diagnosis_id, assessed.diagnosis_id) = assessed.diagnosis_id
    ) and assessed.diagnosis_id not in (select diagnosis_id from dx_store.alternative_codes)
)

select
    sources.source_id,
    case
        when sources.layout = 'hit-rank' then false
        -- These score everything, so the whole list is no usual output.
        when sources.layout in ('scores', 'binary') and sources.has_scores
            then lacking_cutoff.source_id is null
        when sources.rule = 'mean' and inherited.is_scoped then lacking_cutoff.source_id is null
        when sources.rule in ('fusion', 'mean') then true
        else coalesce(inherited.has_usual, true)
    end as has_usual,
    coalesce(inherited.is_scoped, false)
        or sources.source_id in (select source_id from dx_store.scopes) as is_scoped,
    case
        when sources.rule = 'mean' then inherited.has_probabilities
        else coalesce(typed.lowest >= 0 and typed.highest <= 1 and not sources.is_lower_better, false)
    end as has_probabilities,
    coalesce(typed.n_verdicts > 0, inherited.has_verdicts, false) as has_verdicts
from dx_store.sources as sources
inner join dx_store.pending as pending on sources.source_id = pending.source_id
left join typed on sources.source_id = typed.source_id
left join inherited on sources.source_id = inherited.source_id
left join lacking_cutoff on sources.source_id = lacking_cutoff.source_id
where sources.depth = $stage;
