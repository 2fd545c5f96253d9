-- The rows of the views for some pairs. A null $source or $reference stands for all.

-- name: summary
select *
from metrics_v1.summary
where (cast($source as text) is null or source = $source)
    and (cast($reference as text) is null or reference = $reference)
order by reference, source;

-- name: classifiers_summary
-- The rows of summary for classifiers of one diagnosis. Their means over cases follow from the
-- two-by-two table, and the measures of ranks and causes are null.
select * from metrics_v1.summary where false
union all by name
select
    pooled.* exclude (slice, attribute, value, by_group, diagnosis_group, n_reference),
    pairs.n_cases,
    pairs.n_unscored,
    pairs.n_out_of_scope,
    pairs.n_cases - pooled.tp - pooled.fp as n_empty,
    (pooled.tp + pooled.fp) / pairs.n_cases as mean_list_length,
    pooled.sensitivity as comprehensiveness,
    pooled.ppv as relevance,
    pooled.tp / nullif(pooled.tp + pooled.fp + pooled.fn, 0) as relevance_with_empty,
    pooled.n_reference as n_with_reference,
    case when pairs.has_positions and pooled.n_reference > 0 then 1 end as n_causes
from dx_store.pairs as pairs
inner join dx_store.pooled_rates as pooled
    on pairs.source = pooled.source and pairs.reference = pooled.reference
where pooled.slice = 'all'
    and not pooled.by_group
    and pooled.n_diagnoses = 1
    and (cast($source as text) is null or pairs.source = $source)
    and (cast($reference as text) is null or pairs.reference = $reference)
order by reference, source;

-- name: auc
select
    source, reference, basis, auc, observed_share, macro_auc, listed_average_precision,
    macro_average_precision
from metrics_v1.auc
where (cast($source as text) is null or source = $source)
    and (cast($reference as text) is null or reference = $reference);

-- name: ordinal_metrics
select *
from metrics_v1.ordinal_metrics
where (cast($source as text) is null or source = $source)
    and (cast($reference as text) is null or reference = $reference);

-- name: confidence_metrics
select
    source, reference, confidence_auc, confidence_brier, stated_confidence, share_right,
    n_with_confidence, n_without_confidence
from metrics_v1.confidence_metrics
where (cast($source as text) is null or source = $source)
    and (cast($reference as text) is null or reference = $reference);

-- name: most_entries
select coalesce(max(n), 0) as n
from (select count(*) as n from dx_store.judged group by pair_id) as sizes;

-- name: levels
select diagnosis_id, coalesce(score, -rank) as level, is_reference
from dx_store.judged
where pair_id = $pair_id;

-- name: positives
select diagnosis_id, count(case when is_reference then 1 end) as n_positive
from dx_store.judged
where pair_id = $pair_id
group by diagnosis_id
order by diagnosis_id;

-- name: falling_levels
select diagnosis_id, coalesce(score, -rank) as level, is_reference
from dx_store.judged
where pair_id = $pair_id and is_listed
order by level desc;

-- name: names
select diagnosis_id, diagnosis from dx_store.diagnoses;

-- name: diagnoses
select *
from metrics_v1.diagnosis_metrics
where (cast($source as text) is null or source = $source)
    and (cast($reference as text) is null or reference = $reference)
order by reference, source, lower(diagnosis), diagnosis;

-- name: agreement
select *
from metrics_v1.agreement
where source = $a and reference = $b
order by lower(diagnosis), diagnosis;

-- name: view
select *
from metrics_v1.{view}
where (cast($source as text) is null or source = $source)
    and (cast($reference as text) is null or reference = $reference);

-- name: diagnosis_sweep
select *
from metrics_v1.diagnosis_sweep
where (cast($source as text) is null or source = $source)
    and (cast($reference as text) is null or reference = $reference)
    and diagnosis = $diagnosis;

-- name: thinned
-- The last point in each square of the ROC plane.
select *
from (
    select
        *,
        row_number() over (
            partition by
                source, reference, floor(sensitivity / $resolution), floor(specificity / $resolution)
            order by threshold
        ) as place
    from ({sweep}) as sweep
) as placed
where place = 1;

-- name: run_agreement
select * from metrics_v1.run_agreement;
