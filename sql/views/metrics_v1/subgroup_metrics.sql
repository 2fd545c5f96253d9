-- The summary's main measures within each value of each case attribute. Weighted specificity
-- depends on the size of a group, so compare it only between groups of like size.
-- Grain: one row per pair, attribute and value.
create view metrics_v1.subgroup_metrics as
select
    cases.source as source,
    cases.reference as reference,
    cases.attribute as attribute,
    cases.value as value,
    cases.n_cases as n_cases,
    cases.n_cases < 30 as is_small,
    -- A group in which neither side lists anything has no pooled row.
    case when cases.mean_list_length is not null then coalesce(pooled.tp, 0) end as tp,
    case when cases.mean_list_length is not null then coalesce(pooled.fp, 0) end as fp,
    case when cases.mean_list_length is not null then coalesce(pooled.fn, 0) end as fn,
    pooled.sensitivity as sensitivity,
    case
        when cases.mean_list_length = 0 and pooled.source is null then 1 else pooled.specificity
    end as specificity,
    pooled.ppv as ppv,
    cases.comprehensiveness as comprehensiveness,
    cases.relevance as relevance,
    cases.mrr as mrr,
    cases.top1 as top1,
    cases.top3 as top3,
    causes.n_causes as n_causes,
    causes.pccc as pccc,
    causes.csmf_accuracy as csmf_accuracy
from dx_store.case_means as cases
left join dx_store.cause_scores as causes
    on cases.source = causes.source
    and cases.reference = causes.reference
    and cases.attribute = causes.attribute
    and cases.value = causes.value
    and causes.slice = 'subgroup'
left join dx_store.pooled_rates as pooled
    on cases.source = pooled.source
    and cases.reference = pooled.reference
    and cases.attribute = pooled.attribute
    and cases.value = pooled.value
    and pooled.slice = 'subgroup'
    and not pooled.by_group
where cases.slice = 'subgroup';

comment on view metrics_v1.subgroup_metrics is
    'One row per value of each case attribute: the main measures of summary within it.';
comment on column metrics_v1.subgroup_metrics.is_small is 'Whether the group has under 30 cases.';
