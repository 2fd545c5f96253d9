-- The pair that holds each pair's opinions and decisions: itself, or for a cohort its base pair.
-- Grain: one row per pair.
create view dx_store.base_pairs as
select
    ids.pair_id as pair_id,
    coalesce(base.pair_id, ids.pair_id) as base_pair_id
from dx_store.pair_ids as ids
inner join dx_store.sources as truth on ids.reference_id = truth.source_id
left join dx_store.members as members
    on truth.source_id = members.source_id and truth.layout = 'cohort'
left join dx_store.pair_ids as base
    on ids.source_id = base.source_id and members.member_id = base.reference_id;

comment on view dx_store.base_pairs is 'Private: the pair whose decisions each pair shares.';
