-- From the temporary table `staged` into the store.

-- name: staged_sources
-- In two steps, because a distinct aggregate over every row is slow.
with parts as (
    select
        source,
        member,
        file_number,
        case when is_indeterminate then case_id end as indeterminate_case,
        count(diagnosis) as n_entries,
        count(rank) as n_ranks,
        count(score) as n_scores,
        count(*) filter (not is_covered and not is_indeterminate) as n_blank,
        min(score) as lowest,
        max(score) as highest,
        bool_and(abs(score) in (0, 1)) as is_yes_or_no
    from staged
    group by all
)

select
    source,
    member,
    cast(sum(n_entries) as bigint) as n_entries,
    cast(sum(n_ranks) as bigint) as n_ranks,
    cast(sum(n_scores) as bigint) as n_scores,
    cast(sum(n_blank) as bigint) as n_blank,
    list_unique(list(indeterminate_case)) as n_indeterminate,
    min(lowest) as lowest,
    max(highest) as highest,
    coalesce(bool_and(is_yes_or_no), true) as is_yes_or_no,
    list_sort(list_distinct(list(file_number))) as file_numbers
from parts
group by source, member
order by source;

-- name: first_gap
select file_number, file_row
from staged
where source = $source
    and diagnosis is not null
    and case $column when 'rank' then rank is null else score is null end
order by file_number, file_row
limit 1;

-- name: disagreeing_rows
with repeated as (
    select source, case_id
    from staged
    where source = coalesce($only, source)
    group by source, case_id
    having min(file_number) <> max(file_number) or min(file_row) <> max(file_row)
),

contents as (
    select
        source,
        case_id,
        (file_number, file_row) as place,
        list_sort(list((lower(trimmed(diagnosis)), rank, score, is_covered, is_indeterminate)))
            as content
    from staged
    semi join repeated using (source, case_id)
    group by source, case_id, file_number, file_row
),

versions as (
    select source, case_id, min(place) as place from contents group by source, case_id, content
)

select
    source,
    case_id,
    count(*) over (partition by source),
    min(place)[1], min(place)[2], max(place)[1], max(place)[2]
from versions
group by source, case_id
having count(*) > 1
order by min(place), source
limit 1;

-- name: merged_rows
select min(case_id), sum(n_rows), count(*)
from (
    select source, case_id, count(distinct (file_number, file_row)) as n_rows
    from staged
    where source is distinct from $reference
    group by source, case_id
    having min(file_number) <> max(file_number) or min(file_row) <> max(file_row)
)
group by source
order by source
limit 1;

-- name: label_conflict
select staged.file_number, staged.file_row, staged.case_id, count(*) over ()
from staged
inner join dx_store.typed_entries as stored using (case_id)
where staged.source = $source
    and stored.source_id = $id
    and staged.is_covered
    and stored.is_covered
    and lower(trimmed(staged.diagnosis)) is distinct from lower(trimmed(stored.diagnosis))
order by staged.file_number, staged.file_row
limit 1;

-- name: reuse_labels
-- A reference of labels takes only the cases it lacks. The judge's rows go with each file.
delete from staged
where source = $source and case_id in (
    select case_id
    from dx_store.typed_entries
    semi join (from dx_store.sources where layout <> 'judge') using (source_id)
    where source_id = $id and is_covered
);
insert into dx_store.pending select $id where exists (from staged where source = $source);

-- name: skip_dictionaries
-- Where no case id repeats, trying to store the ids as a dictionary takes a third of the writing.
set disabled_compression_methods = 'dictionary';

-- name: store
-- Kept in order, the rows leave row groups part full, and the checkpoint writes those again.
set preserve_insertion_order = false;
insert into dx_store.typed_entries
select
    $id,
    cast($file_ids as integer[])[file_number],
    file_row,
    case_id,
    diagnosis,
    rank,
    score,
    verdict,
    is_covered
from staged
where source = $source;
reset preserve_insertion_order;
insert into dx_store.source_files
select $id, cast($file_ids as integer[])[file_number]
from (select distinct file_number from staged where source = $source);

-- name: drop_staged
drop table staged;
