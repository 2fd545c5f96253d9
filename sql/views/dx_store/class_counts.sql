-- The cases by their one true class and the source's first answer.
-- Grain: one row per pair, true class and answer. Cases with several true classes share null ids.
create view dx_store.class_counts as
with cells as (
    select
        source,
        reference,
        case when n_reference = 1 then true_id end as true_id,
        case when n_reference = 1 then answer_id end as answer_id,
        weight
    from (select *, 1 as weight from dx_store.case_causes) as causes
)

select
    cells.source as source,
    cells.reference as reference,
    cells.true_id as true_id,
    cells.answer_id as answer_id,
    truths.place as true_place,
    answers.place as answer_place,
    count(*) as n_cases,
    cast(sum(cells.weight) as double) as total_weight
from cells
left join dx_store.class_places as truths on cells.true_id = truths.diagnosis_id
left join dx_store.class_places as answers on cells.answer_id = answers.diagnosis_id
group by cells.source, cells.reference, cells.true_id, cells.answer_id, truths.place, answers.place;

comment on view dx_store.class_counts is 'Private: the cases of each pair, true class and answer.';
