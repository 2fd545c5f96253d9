-- The K by K table of the reference's class against the source's first answer.
-- Grain: one row per pair and cell that holds a case, where no case has several reference diagnoses.
create view metrics_v1.class_table as
select
    counts.source as source,
    counts.reference as reference,
    truths.diagnosis as diagnosis,
    answers.diagnosis as answer,
    counts.true_place as diagnosis_order,
    counts.answer_place as answer_order,
    counts.n_cases as n_cases,
    counts.total_weight / nullif(sum(counts.total_weight) over (
        partition by counts.source, counts.reference, counts.true_id
    ), 0) as share_of_diagnosis
from dx_store.class_counts as counts
left join dx_store.diagnoses as truths on counts.true_id = truths.diagnosis_id
left join dx_store.diagnoses as answers on counts.answer_id = answers.diagnosis_id
qualify max(case when counts.true_id is null then 1 else 0 end) over (
    partition by counts.source, counts.reference
) = 0;

comment on view metrics_v1.class_table is
    'One row per true class and first answer, where each case has one class: the confusion matrix.';
comment on column metrics_v1.class_table.diagnosis is 'The class that the reference gives.';
comment on column metrics_v1.class_table.answer is
    'The class that the source ranks first; null for no answer, or a tie.';
comment on column metrics_v1.class_table.diagnosis_order is
    'The place of the true class in the vocabulary''s order, from 1; null if it has none.';
comment on column metrics_v1.class_table.answer_order is 'The same, of the answer.';
comment on column metrics_v1.class_table.n_cases is 'Cases of that class with that answer.';
comment on column metrics_v1.class_table.share_of_diagnosis is 'Their share of the cases of that class.';
