-- Each pair, with what it leaves out. Two sides that assess no diagnosis in common are no pair.
insert into dx_store.pairs
with scored as (
    select pair_id, count(*) as n_cases
    from dx_store.pair_cases
    where pair_id in (select pair_id from dx_store.pending_pairs)
    group by pair_id
),

answered as (
    select pairs.pair_id, count(*) as n_cases
    from dx_store.pending_pairs as pairs
    inner join dx_store.coverage as coverage on pairs.source_id = coverage.source_id
    inner join dx_store.pair_cases as cases
        on pairs.pair_id = cases.pair_id and coverage.case_key = cases.case_key
    where coverage.is_named
    group by pairs.pair_id
),

ambiguous as (
    select list_id, count(*) as n_ambiguous from dx_store.credits where is_ambiguous group by list_id
),

sides as (
    select pair_id, is_scoped, source_id, list_id from dx_store.pending_pairs
    union all
    select pair_id, is_scoped, reference_id, reference_id from dx_store.pending_pairs
),

unscored as (
    select sides.pair_id, count(distinct coverage.case_key) as n_unscored
    from sides
    inner join dx_store.coverage as coverage on sides.source_id = coverage.source_id
    where coverage.is_named and not exists (
        select 1
        from dx_store.pair_cases as cases
        where cases.pair_id = sides.pair_id and cases.case_key = coverage.case_key
    )
    group by sides.pair_id
),

out_of_scope as (
    select sides.pair_id, count(*) as n_out_of_scope
    from sides
    inner join dx_store.entries as entries on sides.list_id = entries.list_id
    inner join dx_store.pair_cases as cases
        on sides.pair_id = cases.pair_id and entries.case_key = cases.case_key
    where sides.is_scoped and not exists (
        select 1
        from dx_store.pending_scopes as scopes
        where scopes.pair_id = sides.pair_id and scopes.diagnosis_id = abs(entries.diagnosis_id)
    )
    group by sides.pair_id
)

select
    pairs.pair_id,
    pairs.source_id,
    pairs.reference_id,
    tested.source,
    truth.source as reference,
    tested.layout <> 'hit-rank' as has_lists,
    states.has_usual,
    tested.has_ranks or tested.has_scores as has_ranks,
    tested.has_scores,
    states.has_probabilities,
    pairs.is_scoped,
    coalesce(scored.n_cases, 0) as n_cases,
    coalesce(unscored.n_unscored, 0) as n_unscored,
    coalesce(out_of_scope.n_out_of_scope, 0) as n_out_of_scope,
    coalesce(scored.n_cases, 0) - coalesce(answered.n_cases, 0) as n_unanswered,
    coalesce(ambiguous.n_ambiguous, 0) as n_ambiguous
from dx_store.pending_pairs as pairs
inner join dx_store.sources as tested on pairs.source_id = tested.source_id
inner join dx_store.sources as truth on pairs.reference_id = truth.source_id
inner join dx_store.source_states as states on pairs.source_id = states.source_id
left join scored on pairs.pair_id = scored.pair_id
left join answered on pairs.pair_id = answered.pair_id
left join ambiguous on pairs.pair_id = ambiguous.list_id
left join unscored on pairs.pair_id = unscored.pair_id
left join out_of_scope on pairs.pair_id = out_of_scope.pair_id
where not pairs.is_scoped or pairs.pair_id in (select pair_id from dx_store.pending_scopes);
