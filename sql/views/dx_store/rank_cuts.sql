-- The list lengths that rank_sweep reports: 1 to 20, and each larger rank that occurs.
-- Grain: one row per ranked pair and k.
create view dx_store.rank_cuts as
select pairs.source as source, pairs.reference as reference, numbers.n as k
from dx_store.pairs as pairs
cross join dx_store.numbers as numbers
left join dx_store.classifiers as classifiers on pairs.source_id = classifiers.source_id
where pairs.has_ranks and classifiers.source_id is null and numbers.n between 1 and 20
union all
select distinct pairs.source, pairs.reference, judged.rank
from dx_store.judged as judged
inner join dx_store.pairs as pairs on judged.pair_id = pairs.pair_id
where judged.rank > 20;

comment on view dx_store.rank_cuts is 'Private: the list lengths that rank_sweep reports.';
