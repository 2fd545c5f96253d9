-- The mean squared error of probabilities (Brier, Monthly Weather Review 78:1, 1950).
-- Grain: one row per pair with scores in [0, 1], and diagnosis.
create view metrics_v1.brier as
with means as (
    select
        pair_id,
        diagnosis_id,
        cast(sum(n_positive) as double) / sum(n_cases) as prevalence,
        fsum(total_score) / sum(n_cases) as mean_score,
        fsum(total_squared_error) / sum(n_cases) as brier
    from dx_store.probability_bins
    group by pair_id, diagnosis_id
)

select
    pairs.source as source,
    pairs.reference as reference,
    diagnoses.diagnosis as diagnosis,
    pairs.n_cases as n_cases,
    means.prevalence as prevalence,
    means.mean_score as mean_score,
    means.brier as brier,
    means.prevalence * (1 - means.prevalence) as no_skill_brier
from means
inner join dx_store.pairs as pairs on means.pair_id = pairs.pair_id
inner join dx_store.diagnoses as diagnoses on means.diagnosis_id = diagnoses.diagnosis_id;

comment on view metrics_v1.brier is
    'One row per diagnosis, where scores lie in [0, 1]; unlisted counts as 0.';
comment on column metrics_v1.brier.mean_score is 'Mean score; near the prevalence if calibrated.';
comment on column metrics_v1.brier.brier is 'Mean of (score - truth) squared; lower is better.';
comment on column metrics_v1.brier.no_skill_brier is 'Brier score of always giving the prevalence.';
