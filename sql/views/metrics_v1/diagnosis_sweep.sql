-- Each diagnosis's ordinary ROC and precision-recall curve.
-- Grain: one row per pair with scores, diagnosis and distinct score.
create view metrics_v1.diagnosis_sweep as
with cells as (
    select
        pairs.source,
        pairs.reference,
        walk.diagnosis_id,
        walk.level,
        walk.tp,
        walk.fp,
        counts.n_reference - walk.tp as fn,
        counts.n_negative - walk.fp as tn
    from dx_store.walk as walk
    inner join dx_store.diagnosis_counts as counts
        on walk.pair_id = counts.pair_id and walk.diagnosis_id = counts.diagnosis_id
    inner join dx_store.pairs as pairs on walk.pair_id = pairs.pair_id
    where pairs.has_scores and not walk.by_rank
)

select
    cells.source as source,
    cells.reference as reference,
    diagnoses.diagnosis as diagnosis,
    cells.level as threshold,
    cells.tp as tp,
    cells.fp as fp,
    cells.fn as fn,
    cells.tn as tn,
    cast(cells.tp as double) / nullif(cells.tp + cells.fn, 0) as sensitivity,
    cast(cells.tn as double) / nullif(cells.tn + cells.fp, 0) as specificity,
    cast(cells.tp as double) / (cells.tp + cells.fp) as ppv,
    cast(cells.tn as double) / nullif(cells.tn + cells.fn, 0) as npv,
    cast(cells.tp + cells.tn as double) / (cells.tp + cells.fp + cells.fn + cells.tn) as accuracy,
    cast(2 * cells.tp as double) / (2 * cells.tp + cells.fp + cells.fn) as f1
from cells
inner join dx_store.diagnoses as diagnoses on cells.diagnosis_id = diagnoses.diagnosis_id;

comment on view metrics_v1.diagnosis_sweep is
    'One row per diagnosis and distinct score: its two-by-two table at that threshold.';
