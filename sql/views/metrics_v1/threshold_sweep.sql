-- The weighted ROC at every distinct score, with no grid.
-- Grain: one row per pair with scores, and distinct score.
create view metrics_v1.threshold_sweep as
select
    pairs.source as source,
    pairs.reference as reference,
    walk.level as threshold,
    walk.sensitivity as sensitivity,
    walk.specificity as specificity,
    walk.ppv as ppv,
    walk.tp as tp,
    walk.fp as fp,
    walk.fn as fn,
    cast(walk.tp + walk.fp as double) / pairs.n_cases as mean_list_length
from dx_store.pooled_walk as walk
inner join dx_store.pairs as pairs on walk.pair_id = pairs.pair_id
where pairs.has_scores and not walk.by_rank;

comment on view metrics_v1.threshold_sweep is
    'One row per distinct score: the weighted ROC. Draw it in threshold order; it can step left.';
