-- Rebuild a study around the judges' work and the analyst's own objects.

-- name: has_analysts_objects
select count(*) > 0
from (
    select database_name, schema_name, comment from duckdb_tables()
    union all
    select database_name, schema_name, comment from duckdb_views() where not internal
    union all
    select database_name, schema_name, comment from duckdb_functions() where not internal
    union all
    select database_name, schema_name, comment from duckdb_sequences()
    union all
    select database_name, schema_name, comment from duckdb_types() where not internal
)
where database_name = current_database()
    and schema_name not in ('dx_store', 'metrics_v1', 'metrics_v2')
    and not starts_with(coalesce(comment, ''), $mark);

-- name: attach
attach {file} as dx_rebuilt (read_only);

-- name: store_tables
select table_name from duckdb_tables() where database_name = 'dx_rebuilt' and schema_name = 'dx_store';

-- name: refill
truncate dx_store.{table};
insert into dx_store.{table} from dx_rebuilt.dx_store.{table};

-- name: finish
detach dx_rebuilt;
checkpoint;

-- name: judges
select judge, judged_at from dx_store.judges;

-- name: verdict_files
select file_id, file, sha256, n_rows, n_filtered, options
from dx_store.files
where kind = 'verdicts'
order by file_id;

-- name: rulings
select * from dx_store.filed_rulings where judge = $judge and file_id is not distinct from $file_id;

-- name: drop_rulings
delete from dx_store.rulings where file_id = $file_id;
delete from dx_store.answer_rulings where file_id = $file_id;

-- name: given_verdicts
select * from dx_store.verdicts;

-- name: add_given_verdicts
insert into dx_store.verdicts
select $file_id, file_row, case_id, listed, diagnosis, is_match from given;

-- name: mark_given_files
update dx_store.files
set options = json_merge_patch(options, '{"in_manifest": true}')
where kind = 'verdicts' and (options ->> 'judge') is null;

-- name: after_merge
-- Of the staged verdicts: how many were stored, and how many a stored one reverses.
select
    (select count(is_match) from dx_store.filed_rulings where file_id = $file_id),
    (select count(*) from superseded where is_new and is_changed);

-- name: review_samples
select * from dx_store.review_samples;

-- name: add_review_samples
insert into dx_store.review_samples from given;

-- name: review_frames
select * from dx_store.review_frames;

-- name: add_review_frames
insert into dx_store.review_frames from given;

-- name: restore_dates
update dx_store.judges
set judged_at = given.judged_at
from given
where judges.judge = given.judge;
