-- Rows that each stand for several cases. These blocks put `case_rows` in place again, with a row
-- for each of those cases.

-- name: total
select sum(cast(to_count(cell) as double)) from (select unnest({counts}) as cell from cells);

-- name: rows_of_totals
-- The first row with such a word, or one whose count is also that of the rows above it, of its
-- source's or of all. One that is a source by itself counts no case twice.
with marked as (
    select
        file_row,
        source,
        to_count({count}) as n,
        list_has_any(
            list_transform({cells}, lambda cell: lower(trimmed(cell))),
            ['total', 'totals', 'grand total', 'subtotal', 'overall', 'sum']
        ) and count(*) over (partition by source) > 1 as is_total
    from named_rows
),

blocks as (select *, count_if(is_total) over (order by file_row desc) as block from marked)

select
    file_row,
    n in (
        sum(n) filter (not is_total) over (partition by block),
        sum(n) filter (not is_total) over (partition by source),
        sum(n) filter (not is_total) over ()
    ) as is_sum
from blocks
qualify is_total
order by is_sum desc nulls last, file_row
limit 1;

-- name: uneven
select case_id, min(file_row), max(file_row)
from named_rows
group by case_id
having min(to_count({count})) <> max(to_count({count}))
order by min(file_row)
limit 1;

-- name: case_with_several_rows
select case_id from named_rows group by source, case_id having count(*) > 1 limit 1;

-- name: unlike_stored
with stored as (
    select regexp_replace(case_id, '#\d+$', '') as case_id, count(*) as n
    from dx_store.cases
    where regexp_matches(case_id, '#\d+$')
    group by all
)

select case_id, file_row
from named_rows
inner join stored using (case_id)
where to_count({count}) <> stored.n
order by file_row
limit 1;

-- name: has_sources
select exists (from dx_store.sources);

-- name: has_case
select exists (from dx_store.cases where case_id = $case_id);

-- name: digest
-- Rows are counted from the first with a case, so that a title above the header changes nothing.
select left(md5(string_agg(place || ':' || n, ',' order by place)), 8), sum(n)
from (
    select file_row - min(file_row) over () as place, to_count({count}) as n
    from named_rows
    where to_count({count}) > 0
);

-- name: numbered
-- That digest, of each stored file whose counted cases are 1, 2, 3...
select left(md5(string_agg(place || ':' || n, ',' order by place)), 8)
from (
    select file_id, file_row - min(file_row) over (partition by file_id) as place, count(distinct case_id) as n
    from dx_store.typed_entries
    inner join dx_store.files as files using (file_id)
    where files.n_by_order is not null and (files.options ->> 'count') is not null
    group by file_id, file_row
)
group by file_id;

-- name: repeated
create or replace temporary view case_rows as
select {case} as case_id, n_in_file + copy as case_number, * exclude (case_id)
from (
    select *, unnest(range(1, n + 1)) as copy
    from (
        select
            *,
            cast(sum(n) over (partition by source, cell order by file_row) - n as bigint) as n_before,
            cast(sum(n) over (order by file_row, cell) - n as bigint) as n_in_file
        from ({rows})
    )
);

-- name: of_column
select *, null as cell, to_count({count}) as n from named_rows

-- name: of_tables
-- A case's id starts with its cell, so a table that is loaded again never gives it another truth.
select
    *,
    concat_ws('#', source, nullif(getvariable('file_number'), 1), cell) as prefix,
    cell in ('tp', 'fn') as is_present,
    case when cell in ('tp', 'fp') then 1e0 else 0e0 end as result
from (
    select
        *,
        unnest(['tp', 'fp', 'fn', 'tn']) as cell,
        unnest(list_transform({counts}, lambda typed: to_count(typed))) as n
    from named_rows
)

-- name: unparted
select min(file_row), max(file_row)
from named_rows
group by source
having count(distinct {cell}) > 1
order by min(file_row)
limit 1;

-- name: empty_source
select source, min(file_row)
from named_rows
group by source
having sum(list_sum(list_transform({counts}, lambda typed: to_count(typed)))) = 0
order by min(file_row)
limit 1;

-- name: repeated_table
select min(file_row), max(file_row)
from named_rows
group by source, {cells}
having count(*) > 1
order by min(file_row)
limit 1;

-- name: labels
-- The references that came with counted results, and the files that they came in.
select source_id, file_id
from dx_store.source_files
inner join dx_store.sources as sources using (source_id)
inner join dx_store.files as files using (file_id)
where sources.role = 'reference'
    and ((files.options ->> 'layout') = 'counts' or (files.options ->> 'count') is not null)
    and (
        (files.options ->> 'layout') in ('counts', 'binary', 'hit-rank')
        or sources.source = (files.options ->> 'label')
    )
    and (files.options ->> 'role') is distinct from 'reference';

-- name: drop_untested
-- Those cases of such a file that only its reference still names.
create or replace temporary table untested as
select case_id from dx_store.typed_entries where source_id = $id and file_id = $file_id
except
select case_id from dx_store.typed_entries where source_id <> $id;
insert into dx_store.pending select $id where exists (from untested);
delete from dx_store.typed_entries where source_id = $id and case_id in (from untested);
delete from dx_store.typed_indeterminates where source_id = $id and case_id in (from untested);
delete from dx_store.source_files
where source_id = $id and file_id not in (select file_id from dx_store.typed_entries where source_id = $id);
select not exists (from dx_store.source_files where source_id = $id);
