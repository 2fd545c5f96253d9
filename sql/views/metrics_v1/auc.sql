-- The area under Fraser's weighted ROC: signed trapezoids from (0, 0) through the defined
-- points in threshold order to (1, 1). The curve can step left, so it is never sorted by x.
-- Grain: one row per pair with scores or ranks.
create view metrics_v1.auc as
with points as (
    select
        pair_id,
        new_tp,
        ppv,
        tp + fn as n_reference,
        1 - specificity as x,
        sensitivity as y,
        -- Specificity is undefined only on a leading run of points, which start from (0, 0).
        lag(1 - specificity) over down as last_x,
        lag(sensitivity) over down as last_y
    from dx_store.pooled_walk
    where not by_rank
    window down as (partition by pair_id, by_rank order by level desc)
),

-- With its closing line to (1, 1), the trapezoid sum is 1/2 plus a shoelace sum of the
-- points seen from that corner, which needs no lookup of the last one.
areas as (
    select
        pair_id,
        (1 + fsum(
            (1 - y) * (coalesce(last_x, 0) - 1)
            - (1 - x) * (case when last_x is null then 0 else last_y end - 1)
        )) / 2 as auc,
        max(x) as observed_share,
        fsum(new_tp * ppv) / nullif(max(n_reference), 0) as listed_average_precision
    from points
    group by pair_id
),

macro as (
    select
        pair_id,
        favg(auc) as macro_auc,
        count(auc) as n_diagnoses,
        favg(average_precision) as macro_average_precision,
        sum(n_positive) as n_positive
    from dx_store.diagnosis_areas
    group by pair_id
)

select
    pairs.source as source,
    pairs.reference as reference,
    case when pairs.has_scores then 'score' else 'rank' end as basis,
    case when areas.auc < 0 then 0 when areas.auc > 1 then 1 else areas.auc end as auc,
    areas.observed_share as observed_share,
    macro.macro_auc as macro_auc,
    case
        when macro.n_positive > 0 then coalesce(areas.listed_average_precision, 0)
    end as listed_average_precision,
    macro.macro_average_precision as macro_average_precision,
    coalesce(macro.n_diagnoses, 0) as n_diagnoses
from dx_store.pairs as pairs
left join areas on pairs.pair_id = areas.pair_id
left join macro on pairs.pair_id = macro.pair_id
where pairs.has_ranks and pairs.has_lists;

comment on view metrics_v1.auc is
    'One row per source with scores or ranks: the area under the weighted ROC, and steadier areas.';
comment on column metrics_v1.auc.basis is 'What the curve walks down: score if there is one, else rank.';
comment on column metrics_v1.auc.auc is
    'The weighted area; the ordinary AUC with one diagnosis. With more, chance is not 0.5 and padding lists can raise it: read it with observed_share and macro_auc.';
comment on column metrics_v1.auc.observed_share is
    'How much of the x axis the data reach; the rest of the area is a straight line to (1, 1).';
comment on column metrics_v1.auc.macro_auc is 'Mean of the per-diagnosis AUCs. No skill: 0.5.';
comment on column metrics_v1.auc.listed_average_precision is
    'Sum of each gain in sensitivity times PPV over the pooled sweep; unlisted diagnoses add nothing.';
comment on column metrics_v1.auc.macro_average_precision is
    'Mean of the per-diagnosis average precisions.';
comment on column metrics_v1.auc.n_diagnoses is 'Diagnoses with an AUC: the count behind macro_auc.';
