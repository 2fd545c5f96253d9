-- The weighted means within each group of the vocabulary. Matches stay exact: to count any
-- diagnosis of the right group as a match, roll codes up with aliases.
-- Grain: one row per pair and group.
create view metrics_v1.group_metrics as
select
    source as source,
    reference as reference,
    diagnosis_group as diagnosis_group,
    count(*) as n_diagnoses,
    cast(sum(tp) as bigint) as tp,
    cast(sum(fp) as bigint) as fp,
    cast(sum(fn) as bigint) as fn,
    cast(sum(tp) as double) / nullif(sum(n_reference), 0) as sensitivity,
    case
        when sum(n_test) = 0 then 1
        else fsum(n_test * specificity)
            / nullif(sum(case when specificity is not null then n_test end), 0)
    end as specificity,
    cast(sum(tp) as double) / nullif(sum(n_test), 0) as ppv
from metrics_v1.diagnosis_metrics
where diagnosis_group is not null
group by source, reference, diagnosis_group;

comment on view metrics_v1.group_metrics is
    'One row per group of the vocabulary: the weighted means of its diagnoses.';
