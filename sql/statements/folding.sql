-- A study that is one file of labels and scores keeps each once, in `classified_labels` and
-- `classified_scores`. The five tables that would repeat them are set aside, empty, and views take
-- their names. tests/test_folding.py holds those views equal to what sql/derive gives.

-- name: is_folded
select count(*) > 0
from duckdb_tables()
where database_name = current_database() and schema_name = 'dx_store' and table_name = 'classified_scores';

-- name: is_untouched
select revision = 0 from dx_store.study;

-- name: labels
set variable label_name = $name;
create temporary table staged_labels as
select cast(case_number as integer) as case_key, file_row, case_id, {is_positive} as is_positive
from case_rows;
create temporary table staged_scores (
    source text, member text, case_key integer, file_row integer, is_positive boolean, score double
);
-- The checks of a load read this as they read the table.
drop table staged;
create temporary view staged as
select
    1 as file_number,
    file_row,
    getvariable('label_name') as source,
    null as member,
    case_id,
    case when is_positive then getvariable('label_name') end as diagnosis,
    cast(null as integer) as rank,
    null as score,
    is_positive is not null as is_covered,
    false as is_indeterminate
from staged_labels
union all
select
    1, file_row, source, member, null, case when score is not null then getvariable('label_name') end,
    null, score, score is not null, false
from staged_scores;

-- name: scores
insert into staged_scores select source, member, case_number, file_row, {is_positive}, {score} from case_rows;

-- name: cases_per_source
select count(*), count(*) from staged_labels;

-- name: store_labels
-- Kept in order, the rows leave row groups part full, and the checkpoint writes those again.
set preserve_insertion_order = false;
create table dx_store.classified_labels (case_key integer not null, file_row integer, is_positive boolean);
insert into dx_store.classified_labels select case_key, file_row, is_positive from staged_labels;
create table dx_store.classified_scores (
    source_id integer not null,
    case_key integer not null,
    file_row integer,
    is_positive boolean,  -- the label again, which takes a bit and saves every metric a join
    score double          -- null: blank, as is a null label
);
create table dx_store.classified_sides (
    source_id integer not null,
    diagnosis_id integer not null,
    term_id integer not null,
    threshold double
);
insert into dx_store.cases select case_key, case_id from staged_labels;

-- name: store_scores
insert into dx_store.classified_scores
select $id, case_key, file_row, is_positive, score from staged_scores where source = $source;

-- name: finish_storing
reset preserve_insertion_order;
insert into dx_store.source_files select source_id, $file_id from dx_store.sources;
drop view staged;
drop table staged_labels;
drop table staged_scores;

-- name: set_aside
alter table dx_store.{table} rename to unfolded_{table};
create view dx_store.{table} as {rows};
comment on view dx_store.{table} is 'Folded: this stands for a table, until the study gains more.';

-- name: bring_back
insert into dx_store.unfolded_{table} from dx_store.{table};
drop view dx_store.{table};
alter table dx_store.unfolded_{table} rename to {table};

-- name: drop
drop table dx_store.classified_labels;
drop table dx_store.classified_scores;
drop table dx_store.classified_sides;

-- name: typed_entries
select
    results.source_id as source_id,
    {file_id} as file_id,
    results.file_row as file_row,
    cases.case_id as case_id,
    results.diagnosis as diagnosis,
    cast(null as integer) as rank,
    results.score as score,
    cast(null as boolean) as verdict,
    results.is_covered as is_covered
from (
    select
        {reference_id} as source_id,
        case_key,
        file_row,
        case when is_positive then {label} end as diagnosis,
        cast(null as double) as score,
        is_positive is not null as is_covered
    from dx_store.classified_labels
    union all
    select
        source_id, case_key, file_row, case when score is not null then {label} end, score, score is not null
    from dx_store.classified_scores
) as results
inner join dx_store.cases as cases on results.case_key = cases.case_key

-- name: coverage
select {reference_id} as source_id, case_key as case_key, true as is_named, is_positive is not null as is_covered
from dx_store.classified_labels
union all
select source_id, case_key, true, score is not null from dx_store.classified_scores

-- name: entries
select
    sides.source_id as list_id,
    results.case_key as case_key,
    sides.diagnosis_id as diagnosis_id,
    sides.term_id as term_id,
    case when results.score is not null then 1 end as rank,
    results.score as score,
    coalesce(results.score >= sides.threshold, true) as is_usual,
    cast(null as boolean) as verdict,
    cast(null as text) as matched_by
from (
    select {reference_id} as source_id, case_key, cast(null as double) as score
    from dx_store.classified_labels
    where is_positive
    union all
    select source_id, case_key, score from dx_store.classified_scores where score is not null
) as results
inner join dx_store.classified_sides as sides on results.source_id = sides.source_id

-- name: pair_cases
select pairs.pair_id as pair_id, results.case_key as case_key
from dx_store.classified_scores as results
inner join dx_store.pair_ids as pairs on results.source_id = pairs.source_id
where results.is_positive is not null and results.score is not null

-- name: judged
select
    pairs.pair_id as pair_id,
    results.case_key as case_key,
    sides.diagnosis_id as diagnosis_id,
    1 as rank,
    results.score as score,
    true as is_listed,
    coalesce(results.score >= sides.threshold, true) as is_usual,
    results.is_positive as is_reference,
    case when results.is_positive then true end as is_primary,
    case when results.is_positive then 'exact' end as matched_by
from dx_store.classified_sides as sides
inner join dx_store.pair_ids as pairs on sides.source_id = pairs.source_id
inner join dx_store.classified_scores as results on sides.source_id = results.source_id
where results.is_positive is not null and results.score is not null
