-- The weighted means within each group of the vocabulary. Matches stay exact: to count any
-- diagnosis of the right group as a match, roll codes up with aliases.
-- Grain: one row per pair and group.
create view metrics_v1.group_metrics as
select
    source as source,
    reference as reference,
    diagnosis_group as diagnosis_group,
    n_diagnoses as n_diagnoses,
    tp as tp,
    fp as fp,
    fn as fn,
    sensitivity as sensitivity,
    specificity as specificity,
    ppv as ppv
from dx_store.pooled_rates
where slice = 'all' and diagnosis_group is not null;

comment on view metrics_v1.group_metrics is
    'One row per group of the vocabulary: the weighted means of its diagnoses.';
