-- Number each test source with each reference that can judge it, where either is pending.
-- The numbers lie above every source_id, so that both can serve as a list_id.
-- They are 256 apart, or DuckDB packs them into a byte, which hides them from a filter on a source.
insert into dx_store.pair_ids
select
    (select coalesce(max(pair_id), $most_sources) from dx_store.pair_ids)
        + 256 * row_number() over (order by tested.source_id, truth.source_id) as pair_id,
    tested.source_id,
    truth.source_id as reference_id
from dx_store.sources as tested
cross join dx_store.sources as truth
left join dx_store.members as members
    on truth.source_id = members.source_id and truth.layout = 'cohort'
inner join dx_store.sources as base on coalesce(members.member_id, truth.source_id) = base.source_id
inner join dx_store.source_states as base_state on base.source_id = base_state.source_id
where tested.role = 'test'
    and truth.role = 'reference'
    and base_state.has_usual
    -- A hit rank says nothing about any reference but the judge who found it.
    and (tested.layout = 'hit-rank') = (base.layout = 'judge')
    and (
        tested.source_id in (select source_id from dx_store.pending)
        or truth.source_id in (select source_id from dx_store.pending)
    );
