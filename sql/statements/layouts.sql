-- Each layout reads `case_rows` and adds long rows to `staged`.

-- name: start
set variable sign = $sign;
create or replace temporary table staged (
    file_number integer default getvariable('file_number'),
    file_row integer,
    source text,
    member text,
    case_id text,
    diagnosis text,
    rank integer,
    score double,
    verdict boolean,
    is_covered boolean default true,
    is_indeterminate boolean default false
);

-- name: start_file
set variable file_number = $number;
set variable source_name = cast($name as text);
set variable column_source = cast(null as text);
set variable file_member = cast($member as text);
set variable column_member = getvariable('file_member');
-- Adding 0 turns -0 into 0.
create or replace temporary macro to_score(cell) as getvariable('sign') * to_number(cell) + 0e0;

-- name: start_column
set variable column_source = cast($source as text);
set variable column_member = coalesce(cast($member as text), getvariable('file_member'));

-- name: sample
select trimmed({cell}), source || case_id from case_rows limit 200;

-- name: lists_in_cells
with texts as (
    select {cell} as cell, min(file_row) as file_row, count(*) as n_rows from cells group by all
),

signs as (
    select
        *,
        regexp_matches(cell, $literal) as is_literal,
        regexp_matches(replace(trimmed(cell), $alternatives, '_'), $separated) as is_separated
    from texts
)

select
    min((file_row, cell)) filter (is_literal),
    sum(n_rows) filter (is_separated),
    min(file_row) filter (is_separated)
from signs;

-- name: cases_per_source
select min(n), max(n)
from (
    select count(distinct case_id) as n
    from staged
    where file_number = getvariable('file_number')
    group by source
);

-- name: clear_unlisted
update typed set {cell} = null where coalesce({diagnoses}) is null;

-- name: long
insert into staged (file_row, source, member, case_id, diagnosis, rank, score, verdict)
select
    file_row,
    source,
    member,
    case_id,
    case when {source_cell} is not null then {diagnosis} end as listed,
    case when listed is not null then {rank} end,
    case when listed is not null then {score} end,
    {verdict}
from case_rows;

-- name: long_by_order
insert into staged (file_row, source, member, case_id, diagnosis, rank, score, verdict)
select
    file_row,
    source,
    member,
    case_id,
    listed,
    case when listed is not null then
        coalesce(earlier.n, 0)
        + count(listed) over (partition by source, case_id order by file_row)
    end,
    case when listed is not null then {score} end,
    {verdict}
from (select *, case when {source_cell} is not null then {diagnosis} end as listed from case_rows)
left join (select source, case_id, max(rank) as n from staged group by all) as earlier
    using (source, case_id);

-- name: has_source
select 1 from staged where source = $name and file_number = getvariable('file_number') limit 1;

-- name: truth
insert into staged (file_row, source, case_id, diagnosis, is_covered)
select min(file_row), $name, case_id, {label}, {label} is not null
from case_rows
group by case_id, {label}
-- A long file may give the truth on one of a case's rows only.
qualify {label} is not null or count(*) over (partition by case_id) = 1;

-- name: wide
insert into staged (file_row, source, member, case_id, diagnosis, rank, score)
select file_row, source, member, case_id, diagnosis, rank, to_score(score)
from (
    select
        file_row,
        source,
        member,
        case_id,
        unnest({diagnoses}) as diagnosis,
        unnest(range(1, $n + 1)) as rank,
        unnest({scores}) as score
    from case_rows
)
where diagnosis is not null
union all
select file_row, source, member, case_id, null, null, null
from case_rows
where list_count({diagnoses}) = 0;

-- name: start_items
create or replace temporary table items (file_row integer, rank integer, name text, score text);
set variable decimal_mark = '.';

-- name: add_items
insert into items select * from given where cleaned(cast(name as text)) is not null;

-- name: bad_item_score
select file_row, score from items where not is_number(score) order by file_row limit 1;

-- name: list
insert into staged (file_row, source, member, case_id, diagnosis, rank, score)
select
    case_rows.file_row, case_rows.source, case_rows.member, case_rows.case_id,
    items.name, items.rank, to_score(items.score)
from case_rows
left join (select {cell} as cell, min(file_row) as first_row from cells group by all) as parsed
    on case_rows.{cell} = parsed.cell
left join items on parsed.first_row = items.file_row;
drop table items;

-- name: matrix
insert into staged (file_row, source, member, case_id, diagnosis)
select file_row, source, member, case_id, diagnosis
from (
    select file_row, source, member, case_id, unnest($headers) as diagnosis, unnest(grid) as cell
    from case_rows
)
where to_flag(cleaned(cell))
union all
select file_row, source, member, case_id, null from case_rows;

-- name: scores
insert into staged (file_row, source, member, case_id, diagnosis, score)
select file_row, source, member, case_id, diagnosis, to_score(cell)
from (
    select file_row, source, member, case_id, unnest($headers) as diagnosis, unnest(grid) as cell
    from case_rows
)
where cleaned(cell) is not null
union all
select file_row, source, member, case_id, null, null
from case_rows
where len(list_filter(grid, lambda cell: cleaned(cell) is not null)) = 0;

-- name: labels
create or replace temporary macro names_label(name, value) as coalesce(
    lower(trimmed(name)) = lower(value)
    or to_whole(name) = to_whole(value)
    or (to_flag(name) = to_flag(value) and lower(value) in ('true', 'false', '0', '1')),
    false
);
select
    value,
    first_row,
    to_flag(value),
    to_whole(value),
    exists (from unnest(cast($positive as text[])) as named (text) where names_label(text, value)),
    exists (from unnest(cast($negative as text[])) as named (text) where names_label(text, value))
from (
    select trimmed(cell) as value, min(first_row) as first_row
    from (select {label} as cell, min(file_row) as first_row from cells group by cell)
    where cell is not null
    group by value
)
order by value;

-- name: diagnosis_counts
select diagnosis, count(*)
from staged
where file_number = getvariable('file_number') and diagnosis is not null
group by diagnosis
order by diagnosis;

-- name: outlying_codes
-- Scores and ranks like -99 or 999 that lie far from all the others.
with numbers as (
    select 'score' as role, getvariable('sign') * score as number, file_number from staged
    union all
    select 'rank', rank, file_number from staged
),

spans as (
    select
        role,
        case when list_contains($codes, number) then cast(number as integer) end as code,
        min(number) as lowest,
        max(number) as highest,
        count(*) as n_cells
    from numbers
    where file_number = getvariable('file_number') and number is not null
    group by role, code
)

select codes.role, codes.code, codes.n_cells
from spans as codes
inner join spans as others on codes.role = others.role and others.code is null
where (codes.code < 0 and others.lowest >= 0)
    or (
        abs(codes.code) > 5 * greatest(-others.lowest, others.highest)
        and (codes.role = 'score' or codes.code > 9)
    )
order by all;

-- name: name_positives
-- A blank must stay null, and an empty list would make it false. No trimmed cell is ''.
set variable positive_labels = list_append(cast($positive as text[]), '');
create or replace temporary macro is_positive_label(cell) as
    list_contains(getvariable('positive_labels'), trimmed(cell));

-- name: binary_labels
insert into staged (file_row, source, case_id, diagnosis, is_covered)
select file_row, $name, case_id, case when is_positive then $name end, is_positive is not null
from (select *, {is_positive} as is_positive from case_rows)
{once};

-- name: once
-- Each source and reader repeats the labels.
qualify source = min(source) over (partition by case_id, is_positive)

-- name: binary_scores
insert into staged (file_row, source, member, case_id, diagnosis, score, is_covered)
select file_row, source, member, case_id, case when score is not null then $name end, score, score is not null
from (select *, {score} as score from case_rows);

-- name: scores_of
select 1 from staged where source = $name and score is not null limit 1;

-- name: hit_rank
-- The judge's answer is unknown, so one stand-in diagnosis serves every case.
insert into staged (file_row, source, member, case_id, diagnosis, rank)
select
    file_row,
    source,
    member,
    case_id,
    case when to_hit_rank({rank}) > 0 then '(the answer)' end,
    case when to_hit_rank({rank}) > 0 then to_hit_rank({rank}) end
from case_rows;

-- name: blank_ranks
select count(*) - count({rank}), bool_or(to_hit_rank({rank}) <= 0) from case_rows;

-- name: judge
insert into staged (file_row, source, case_id, diagnosis)
select min(file_row), $judge, case_id, '(the answer)' from case_rows group by case_id;
