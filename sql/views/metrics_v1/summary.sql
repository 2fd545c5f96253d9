-- Fraser's Figure 4. Sensitivity is weighted by each diagnosis's n_reference, PPV and
-- specificity by its n_test (Moens and van der Korst).
-- Grain: one row per pair.
create view metrics_v1.summary as
with over_cases as (
    select
        source,
        reference,
        count(case when n_test = 0 then 1 end) as n_empty,
        count(case when has_reference then 1 end) as n_with_reference,
        avg(cast(n_test as double)) as mean_list_length,
        favg(comprehensiveness) as comprehensiveness,
        favg(relevance) as relevance,
        favg(relevance_with_empty) as relevance_with_empty,
        favg(reciprocal_rank) as mrr,
        cast(nullif(count(reciprocal_rank), 0) as double) as n_ranked,
        count(case when first_match_rank <= 1 then 1 end) as n_top1,
        count(case when first_match_rank <= 3 then 1 end) as n_top3,
        count(case when first_match_rank <= 5 then 1 end) as n_top5,
        count(case when first_match_rank <= 10 then 1 end) as n_top10
    from dx_store.case_scores
    group by source, reference
),

over_diagnoses as (
    select
        rates.source,
        rates.reference,
        count(*) as n_diagnoses,
        count(rates.sensitivity) as n_diagnoses_present,
        count(rates.ppv) as n_diagnoses_listed,
        cast(sum(rates.tp) as bigint) as tp,
        cast(sum(rates.fp) as bigint) as fp,
        cast(sum(rates.fn) as bigint) as fn,
        fsum(rates.n_test * rates.specificity)
            / nullif(sum(case when rates.n_negative > 0 then rates.n_test end), 0) as specificity,
        favg(rates.sensitivity) as macro_sensitivity,
        favg(rates.specificity) as macro_specificity,
        favg(rates.ppv) as macro_ppv,
        favg(rates.npv) as macro_npv,
        favg(rates.accuracy) as macro_accuracy,
        favg(rates.f1) as macro_f1,
        favg(rates.no_skill_accuracy) as no_skill_accuracy,
        cast(sum(case when diagnoses.is_cannot_miss then rates.n_reference else 0 end) as bigint)
            as n_cannot_miss,
        cast(sum(case when diagnoses.is_cannot_miss then rates.tp end) as double) as cannot_miss_tp
    from dx_store.diagnosis_rates as rates
    inner join dx_store.diagnoses as diagnoses on rates.diagnosis_id = diagnoses.diagnosis_id
    group by rates.source, rates.reference
)

select
    pairs.source as source,
    pairs.reference as reference,
    pairs.n_cases as n_cases,
    case when pairs.has_usual then coalesce(cases.n_empty, 0) end as n_empty,
    pairs.n_unscored as n_unscored,
    cases.mean_list_length as mean_list_length,
    cast(pooled.tp as double) / nullif(pooled.tp + pooled.fn, 0) as sensitivity,
    case when cases.mean_list_length = 0 then 1 else pooled.specificity end as specificity,
    cast(pooled.tp as double) / nullif(pooled.tp + pooled.fp, 0) as ppv,
    cases.comprehensiveness as comprehensiveness,
    cases.relevance as relevance,
    cases.relevance_with_empty as relevance_with_empty,
    cases.mrr as mrr,
    cases.n_top1 / cases.n_ranked as top1,
    cases.n_top3 / cases.n_ranked as top3,
    cases.n_top5 / cases.n_ranked as top5,
    cases.n_top10 / cases.n_ranked as top10,
    pooled.macro_sensitivity as macro_sensitivity,
    pooled.macro_specificity as macro_specificity,
    pooled.macro_ppv as macro_ppv,
    pooled.macro_npv as macro_npv,
    pooled.macro_accuracy as macro_accuracy,
    pooled.macro_f1 as macro_f1,
    pooled.no_skill_accuracy as no_skill_accuracy,
    pooled.cannot_miss_tp / nullif(pooled.n_cannot_miss, 0) as cannot_miss_sensitivity,
    pooled.tp as tp,
    pooled.fp as fp,
    pooled.fn as fn,
    coalesce(cases.n_with_reference, 0) as n_with_reference,
    coalesce(pooled.n_cannot_miss, 0) as n_cannot_miss,
    coalesce(pooled.n_diagnoses, 0) as n_diagnoses,
    coalesce(pooled.n_diagnoses_present, 0) as n_diagnoses_present,
    coalesce(pooled.n_diagnoses_listed, 0) as n_diagnoses_listed,
    pairs.n_out_of_scope as n_out_of_scope
from dx_store.pairs as pairs
left join over_cases as cases on pairs.source = cases.source and pairs.reference = cases.reference
left join over_diagnoses as pooled
    on pairs.source = pooled.source and pairs.reference = pooled.reference;

comment on view metrics_v1.summary is
    'One row per source and reference: weighted means, means over cases and means over diagnoses.';
comment on column metrics_v1.summary.n_empty is 'Cases with an empty usual output.';
comment on column metrics_v1.summary.n_unscored is
    'Cases that either side names and the pair leaves out.';
comment on column metrics_v1.summary.relevance_with_empty is
    'Mean relevance, an empty list counting 0 where the reference has a diagnosis.';
comment on column metrics_v1.summary.macro_sensitivity is
    'Mean sensitivity of the n_diagnoses_present.';
comment on column metrics_v1.summary.macro_specificity is
    'Mean specificity of the diagnoses that some case lacks.';
comment on column metrics_v1.summary.macro_ppv is 'Mean PPV of the n_diagnoses_listed.';
comment on column metrics_v1.summary.macro_npv is
    'Mean NPV of the diagnoses that some usual output lacks.';
comment on column metrics_v1.summary.macro_accuracy is 'Mean accuracy of the n_diagnoses.';
comment on column metrics_v1.summary.macro_f1 is
    'Mean F1 of the diagnoses in some usual output or reference.';
comment on column metrics_v1.summary.no_skill_accuracy is
    'macro_accuracy of always giving the commoner answer for each diagnosis.';
comment on column metrics_v1.summary.cannot_miss_sensitivity is
    'Share of the n_cannot_miss that the usual output holds.';
comment on column metrics_v1.summary.n_with_reference is
    'Cases with a reference diagnosis: the denominator of comprehensiveness, mrr and top-k.';
comment on column metrics_v1.summary.n_cannot_miss is
    'Reference entries that the vocabulary flags as cannot-miss.';
comment on column metrics_v1.summary.n_diagnoses_present is 'Diagnoses with a defined sensitivity.';
comment on column metrics_v1.summary.n_diagnoses_listed is 'Diagnoses with a defined PPV.';
comment on column metrics_v1.summary.n_out_of_scope is
    'Entries of either side left out because the other does not assess their diagnosis.';
