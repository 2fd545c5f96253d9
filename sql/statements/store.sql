-- The study's file, format and provenance.

-- name: database_path
select path from duckdb_databases() where database_name = current_database();

-- name: configure
set enable_progress_bar = false;

-- name: limit_memory
set memory_limit = $limit;

-- name: repeats
select count(distinct each) < count(*) from ({hashes}) as hashes (each);

-- name: contents
select
    count(*),
    count(*) filter (table_schema = 'dx_store' and table_name = 'study') > 0,
    count(*) filter (table_schema = 'metrics_v1' and table_name = 'snapshot') > 0
from (
    select database_name, schema_name as table_schema, table_name from duckdb_tables()
    union all
    select database_name, schema_name, view_name from duckdb_views() where not internal
)
where database_name = current_database();

-- name: format_version
select format_version from dx_store.study;

-- name: set_format_version
update dx_store.study set format_version = $version;

-- name: touch_all
insert into dx_store.pending select source_id from dx_store.sources;

-- name: count_change
update dx_store.study set revision = revision + 1;

-- name: digests
select part, digest from dx_store.digests;

-- name: set_digest
delete from dx_store.digests where part = $part;
insert into dx_store.digests values ($part, $digest);

-- name: private_views
select 'dx_store.' || view_name
from duckdb_views()
where database_name = current_database()
    and schema_name = 'dx_store'
    and starts_with(comment, 'Private: ');

-- name: public_columns
select schema_name || '.' || table_name, list(column_name order by column_index)
from duckdb_columns()
where database_name = current_database() and schema_name in ('metrics_v1', 'metrics_v2')
group by schema_name, table_name;

-- name: drop_view
drop view if exists {view}

-- name: alias_view
create or replace view main.{name} as select {columns} from {view}

-- name: analysts_objects
select lower(table_name) from duckdb_tables()
where database_name = current_database() and schema_name = 'main'
union all
select lower(view_name) from duckdb_views()
where database_name = current_database()
    and schema_name = 'main'
    and not internal
    and not starts_with(coalesce(comment, ''), $mark);

-- name: add_file
insert into dx_store.files
select
    coalesce(max(file_id), 0) + 1,
    $kind,
    $file,
    $digest,
    $n_rows,
    $n_filtered,
    $n_by_order,
    $options,
    make_timestamp(epoch_us(now()))
from dx_store.files
returning file_id;

-- name: files
select file_id, sha256, options from dx_store.files where kind = $kind and file = coalesce($file, file);

-- name: count_rows
select count(distinct (file_id, file_row))
from dx_store.{table}
where list_contains($file_ids, file_id);

-- name: delete_files
delete from dx_store.{table} where list_contains($file_ids, file_id);
delete from dx_store.class_orders where list_contains($file_ids, file_id);
delete from dx_store.labels where list_contains($file_ids, file_id);
delete from dx_store.files where list_contains($file_ids, file_id);

-- name: case_files
select min(file), n_by_order
from dx_store.files
where kind in ('entries', 'cases')
group by n_by_order
order by n_by_order nulls last;
