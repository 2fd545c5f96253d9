-- The pairs that a refresh has to derive.
-- Grain: one row per test source and reference, one of them pending.
create view dx_store.pending_pairs as
with possible as (
    select
        -- Above every source_id, so that both can serve as a list_id.
        tested.source_id * 16384 + truth.source_id as pair_id,
        tested.source_id as source_id,
        truth.source_id as reference_id,
        tested.absent as absent,
        tested_state.is_scoped as is_source_scoped,
        truth_state.is_scoped as is_reference_scoped,
        study.credit <> 'none'
            or tested_state.has_verdicts
            or exists (select 1 from dx_store.verdicts) as is_credited
    from dx_store.sources as tested
    inner join dx_store.source_states as tested_state on tested.source_id = tested_state.source_id
    cross join dx_store.sources as truth
    inner join dx_store.source_states as truth_state on truth.source_id = truth_state.source_id
    cross join dx_store.study as study
    where tested.role = 'test'
        and truth.role = 'reference'
        and truth_state.has_usual
        -- A hit rank says nothing about any reference but the judge who found it.
        and (tested.layout = 'hit-rank') = (truth.layout = 'judge')
        and (
            tested.source_id in (select source_id from dx_store.pending)
            or truth.source_id in (select source_id from dx_store.pending)
        )
)

select
    pair_id as pair_id,
    source_id as source_id,
    reference_id as reference_id,
    case when is_credited then pair_id else source_id end as list_id,
    absent as absent,
    is_credited as is_credited,
    is_source_scoped as is_source_scoped,
    is_reference_scoped as is_reference_scoped,
    is_source_scoped or is_reference_scoped as is_scoped
from possible;

comment on view dx_store.pending_pairs is 'Private: the pairs that a refresh has to derive.';
