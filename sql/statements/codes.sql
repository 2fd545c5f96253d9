-- Vocabulary, aliases, parents and verdicts: from `cells` through `staged_codes` to the store.

-- name: n_blank
select count(*) from cells where {cell} is null;

-- name: max_steps
select max_steps from dx_store.study;

-- name: stage_vocabulary
create or replace temporary table staged_codes as
select
    file_row,
    {code},
    trimmed({label}),
    min(trimmed({group})) over (partition by lower(trimmed({group}))),
    coalesce(to_flag({cannot_miss}), false)
from cells;

-- name: n_orders
select count(distinct trimmed({order})) from cells;

-- name: stage_orders
create or replace temporary table staged_orders as
select file_row, {code} as code, to_number({order}) as class_order from cells where {order} is not null;

-- name: tied_orders
select list(distinct code order by code)
from staged_orders
group by class_order
having count(distinct code) > 1
order by class_order
limit 1;

-- name: store_orders
insert into dx_store.class_orders select $file_id, * from staged_orders;

-- name: orders_claims
select file, file_row, '', code, '', 'order ' || float_text(class_order)
from dx_store.class_orders
inner join dx_store.files using (file_id)
order by file_id, file_row;

-- name: stage_aliases
create or replace temporary table staged_codes as
select file_row, {alias}, {code} from cells where {code} is not null;

-- name: stage_parents
create or replace temporary table staged_codes as
select file_row, {code}, {parent} from cells where {parent} is not null;

-- name: stage_labels
create or replace temporary table staged_labels as
select min(file_row) as file_row, code, label
from (
    select file_row, {code} as code, trimmed({code_label}) as label from cells
    union all
    select file_row, {other}, trimmed({other_label}) from cells
)
where code is not null and label is not null
group by code, label;

-- name: store_labels
insert into dx_store.labels select $file_id, * from staged_labels;

-- name: stage_verdicts
create or replace temporary table staged_codes as
select file_row, trimmed({case}), {listed}, {reference}, to_flag({verdict})
from cells
where {verdict} is not null;

-- name: stage_rulings
create or replace temporary table staged_rulings as
select
    file_row,
    trimmed(unguarded({case})) as case_id,
    unguarded({listed}) as listed,
    unguarded({reference}) as diagnosis,
    coalesce(to_flag({verdict}), to_whole({grade}) >= $min_grade) as is_match,
    to_whole({grade}) as grade,
    trimmed(unguarded({note})) as note,
    cast(null as text) as item,
    cast(null as integer) as rank
from cells;

-- name: stage_answer_rulings
create or replace temporary table staged_rulings as
select
    file_row,
    trimmed(unguarded({case})) as case_id,
    cast(null as text) as listed,
    cast(null as text) as diagnosis,
    to_hit_rank({rank}) > 0 as is_match,
    to_whole({grade}) as grade,
    trimmed(unguarded({note})) as note,
    lower(trimmed({item})) as item,
    case when {rank} is not null then cast(greatest(to_hit_rank({rank}), 0) as integer) end as rank
from cells;

-- name: store
insert into dx_store.{kind} select $file_id, * from staged_codes;

-- name: vocabulary_claims
select file, file_row, '', code, '', concat_ws(', ', diagnosis_group, if(is_cannot_miss, 'cannot miss', null))
from dx_store.vocabulary
inner join dx_store.files using (file_id)
order by file_id, file_row;

-- name: aliases_claims
select file, file_row, '', alias, '', code
from dx_store.aliases
inner join dx_store.files using (file_id)
order by file_id, file_row;

-- name: verdicts_claims
select file, file_row, case_id, listed, coalesce(diagnosis, ''), if(is_match, 'right', 'wrong')
from dx_store.verdicts
inner join dx_store.files using (file_id)
order by file_id, file_row;

-- name: rulings_claims
select
    $file, file_row, coalesce(case_id, ''), coalesce(listed, item), coalesce(diagnosis, ''),
    concat_ws(', grade ', coalesce('rank ' || rank, if(is_match, 'right', 'wrong')), grade)
from staged_rulings
where is_match is not null
order by file_row;

-- name: unknown_cases
-- The staged verdicts on cases that the study lacks, and the first such id, with its zeros if it lost them.
select count(distinct file_row), arg_min(staged.case_id, file_row), arg_min_null(padded.case_id, file_row)
from staged_rulings as staged
left join dx_store.cases as padded on staged.case_id = ltrim(padded.case_id, '0')
where item is null and is_match is not null and staged.case_id not in (select case_id from dx_store.cases)
having count(*) > 0 and exists (from dx_store.cases);

-- name: unused_verdicts
-- How many of a file's verdicts on the study's cases rule on nothing, and the first such.
select count(distinct file_row), min(file_row), arg_min(case_id, file_row)
from ({verdicts})
where file_id = (select max(file_id) from dx_store.files where kind = 'verdicts' and file = $file)
    and ruled_entry is null
    and case_id in (
        select case_id from dx_store.cases where case_key in (select case_key from dx_store.pair_cases)
    )
having count(*) > 0;

-- name: n_rulings
select count(is_match) from dx_store.filed_rulings where judge = $judge;

-- name: staged_rulings
select count(is_match), count(*) - count(is_match) from staged_rulings;

-- name: settle_files
-- A judge's file goes with the last of its rulings. Returns what stays of this file's namesakes.
delete from dx_store.files
where kind = 'verdicts'
    and (options ->> 'judge') = $judge
    and not exists (from dx_store.filed_rulings as rulings where rulings.file_id = files.file_id);
select count(is_match)
from dx_store.filed_rulings
inner join dx_store.files using (file_id)
where judge = $judge and file = $file and file_id <> $file_id;

-- name: overridden
-- Verdicts loaded with a list that this file reverses.
select count(distinct (typed.source_id, typed.case_id, listed_as.term_id))
from dx_store.typed_entries as typed
inner join dx_store.spellings as listed_as on typed.diagnosis = listed_as.spelling
inner join dx_store.verdicts as verdicts on typed.case_id = verdicts.case_id
inner join dx_store.spellings as ruled_as
    on verdicts.listed = ruled_as.spelling and listed_as.term_id = ruled_as.term_id
where verdicts.file_id = $file_id and typed.verdict <> verdicts.is_match;

-- name: aliases_links
select file, file_row, alias, code from dx_store.aliases inner join dx_store.files using (file_id);

-- name: parents_links
select file, file_row, code, parent from dx_store.parents inner join dx_store.files using (file_id);

-- name: has_parents
select exists (from dx_store.parents);

-- name: credit
select credit from dx_store.study;

-- name: set_credit
update dx_store.study set credit = $credit, max_steps = $max_steps;
