-- Rulings on whole answers.

-- name: start_graded
create or replace temporary table staged_grades (
    file_number integer default getvariable('file_number'),
    file_row integer,
    source text,
    case_id text,
    rank integer
);

-- name: stage_graded
-- Returns how many answers have no ruling, and how many right ones hold several diagnoses.
insert into staged_grades (file_row, source, case_id, rank)
select file_row, source, case_id, greatest(to_hit_rank({cell}), 0) from case_rows where {cell} is not null;
select
    count(*) filter ({cell} is null and answers.answer is not null),
    count(*) filter (to_hit_rank({cell}) > 0 and lists.source is not null)
from case_rows
left join (
    select source, file_row, answer from staged_answers where file_number = getvariable('file_number')
) as answers using (source, file_row)
left join (
    select source, file_row from staged where file_number = getvariable('file_number') and rank = 2
) as lists on case_rows.source = lists.source and case_rows.file_row = lists.file_row;

-- name: graded_twice
select case_id, min(file_number), min(file_row)
from staged_grades
group by source, case_id
having min(rank) <> max(rank)
order by all
limit 1;

-- name: references
select source from dx_store.sources where role = 'reference' and layout not in ('judge', 'cohort');

-- name: store_graded
-- With no label of its own, a grader is taken to have gone by the study's only reference.
insert into dx_store.answer_rulings (judge, source_id, reference, file_id, file_row, case_id, rank)
select
    $judge,
    $id,
    coalesce($reference, (select case when count(*) = 1 then min(source) end from ({references}))),
    cast($file_ids as integer[])[file_number],
    file_row,
    case_id,
    rank
from staged_grades
where source = $source
qualify row_number() over (partition by case_id order by file_number, file_row) = 1;

-- name: follow_graders
-- A grader goes with the last source that it was loaded with. Cleared rows wait under the id 0.
delete from dx_store.judges
where judge in (select judge from dx_store.answer_rulings where source_id = 0)
    and judge not in (select judge from dx_store.answer_rulings where source_id is distinct from 0)
    and judge not in (select judge from dx_store.rulings)
    and judge not in (select judge from dx_store.review_samples);
delete from dx_store.answer_rulings where source_id = 0;

-- name: items
-- One row per distinct answer to a scored case and its reference, whichever sources gave it.
with scored as (
    select items.item, min(items.pair_id) as pair_id, min(items.case_key) as case_key
    from dx_store.answer_items as items
    inner join dx_store.pair_cases as scored using (pair_id, case_key)
    where items.item is not null
    group by items.item
),

truths as (
    select
        scored.item,
        string_agg(
            diagnoses.diagnosis || coalesce(' (' || diagnoses.label || ')', ''),
            '; ' order by diagnoses.diagnosis
        ) as reference
    from scored
    inner join dx_store.judged as judged using (pair_id, case_key)
    inner join dx_store.diagnoses as diagnoses using (diagnosis_id)
    where judged.is_reference
    group by scored.item
)

select scored.item, cases.case_id, truths.reference, answers.answer
from scored
inner join truths using (item)
inner join dx_store.pairs as pairs using (pair_id)
inner join dx_store.cases as cases using (case_key)
inner join dx_store.answers as answers
    on pairs.source_id = answers.source_id and cases.case_id = answers.case_id;

-- name: unruled
select *
from ({items})
where item not in (
    select item from dx_store.answer_rulings where judge = $judge and item is not null and rank is not null
)
order by case_id, item;

-- name: has_answers
select exists (from dx_store.sources where layout = 'prose');

-- name: restore_cases
-- An item is of one case, whatever a spreadsheet has made of that case's id.
update staged_rulings
set case_id = known.case_id
from (select distinct item, case_id from dx_store.answer_items inner join dx_store.cases using (case_key)) as known
where staged_rulings.item = known.item;

-- name: unfitting
-- How many staged rulings are on whole answers, and how many of those fit none in the study.
select count(*), count(*) filter (not is_known), min(file_row) filter (not is_known)
from (
    select file_row, item in (select item from dx_store.answer_items where item is not null) as is_known
    from staged_rulings
    where item is not null
);
