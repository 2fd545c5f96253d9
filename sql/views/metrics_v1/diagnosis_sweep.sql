-- Each diagnosis's ordinary ROC and precision-recall curve.
-- Grain: one row per pair with scores, diagnosis and distinct score.
create view metrics_v1.diagnosis_sweep as
select
    rates.source as source,
    rates.reference as reference,
    diagnoses.diagnosis as diagnosis,
    rates.threshold as threshold,
    rates.tp as tp,
    rates.fp as fp,
    rates.fn as fn,
    rates.tn as tn,
    rates.sensitivity as sensitivity,
    rates.specificity as specificity,
    rates.ppv as ppv,
    rates.npv as npv,
    rates.accuracy as accuracy,
    rates.f1 as f1
from dx_store.diagnosis_rates as rates
inner join dx_store.diagnoses as diagnoses on rates.diagnosis_id = diagnoses.diagnosis_id
where rates.slice = 'threshold';

comment on view metrics_v1.diagnosis_sweep is
    'One row per diagnosis and distinct score: its two-by-two table at that threshold.';
