-- Reading a file. `typed` holds its cells as text, c0, c1... in the order of its rows, and
-- `cells` shows them with their row numbers and with null for every blank.

-- name: macros
set variable na = cast($na as text[]);
set variable decimal_mark = '.';
create or replace temporary macro trimmed(cell) as case
    -- Most cells start and end in a plain character, and skip the slow pattern.
    when cell >= '!' and cell < '~' and unicode(right(cell, 1)) between 33 and 126 then cell
    else nullif(regexp_replace(cell, '^[\s\pZ\pC]+|[\s\pZ\pC]+$', '', 'g'), '')
end;
-- Null for a blank, and otherwise the cell as typed, untrimmed.
create or replace temporary macro cleaned(cell) as case
    {blank_na}
    when cell >= '!' and cell < '~' then cell
    when regexp_matches(cell, '[^\s\pZ\pC]') then cell
end;
create or replace temporary macro with_point(digits) as case
    when getvariable('decimal_mark') = '.'
        and regexp_full_match(digits, '[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?')
        then replace(digits, ',', '')
    when getvariable('decimal_mark') = ','
        and regexp_full_match(digits, '[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?')
        then replace(replace(digits, '.', ''), ',', '.')
    else replace(digits, ',', '.')
end;
create or replace temporary macro plain_number(cell) as case
    -- nullif parses its cell twice, which one that starts with a digit does not need.
    when (cell >= '0' and cell < ':') or (cell >= '-0' and cell < '-:') then try_cast(cell as double)
    else nullif(try_cast(cell as double), cast('nan' as double))
end;
-- 7% is read as 7e-2, which is exactly the number that 0.07 is.
-- Outside a case, coalesce would run the slow patterns on every cell.
create or replace temporary macro to_number(cell) as case when cell is not null then coalesce(
    case when getvariable('decimal_mark') = '.' then plain_number(cell) end,
    plain_number(
        with_point(regexp_replace(
            replace(trimmed(cell), '−', '-'), '[\pZ''’](\d{3})|\pZ*%$', '\1', 'g'
        )) || case when ends_with(trimmed(cell), '%') then 'e-2' else '' end
    )
) end;
create or replace temporary macro to_whole(cell) as coalesce(
    case when not contains(cell, '.') and not contains(lower(cell), 'e')
        then try_cast(cell as bigint)
    end,
    try_cast(regexp_extract(trimmed(cell), '^([-+]?\d+)(?:[.,]0{1,2}|\.0*)?$', 1) as bigint),
    -- As numpy saves them: 1.000000000000000000e+00.
    case when contains(lower(cell), 'e+') and plain_number(cell) % 1 = 0
        then try_cast(plain_number(cell) as bigint)
    end
);
-- A finding's words, REDCap's, and a spreadsheet's in other languages.
create or replace temporary macro rarer_flag(word) as case
    when word in (
        'positive', 'pos', 'present', 'correct', 'checked',
        'wahr', 'vrai', 'verdadero', 'verdadeiro', 'vero', 'waar'
    ) then true
    when word in (
        'negative', 'neg', 'absent', 'incorrect', 'unchecked', 'falsch', 'faux', 'falso', 'onwaar'
    ) then false
end;
create or replace temporary macro to_flag(cell) as case
    when cell = '0' then false
    when cell = '1' then true
    when lower(trimmed(cell)) in ('true', 'yes', 't', 'y') or to_whole(cell) = 1 then true
    when lower(trimmed(cell)) in ('false', 'no', 'f', 'n') or to_whole(cell) = 0 then false
    when regexp_full_match(trimmed(cell), '[.,]0+') then false -- SPSS writes no zero before the point
    else rarer_flag(lower(trimmed(cell)))
end;
create or replace temporary macro to_count(cell) as coalesce(
    case when regexp_full_match(trimmed(cell), '[1-9]\d{0,2}([,\pZ]\d{3})+')
        then try_cast(regexp_replace(cell, '\D', '', 'g') as bigint)
    end,
    -- 1.000 is one in English and a thousand in German.
    case when not regexp_matches(cell, '\.\d{3}\s*$') then to_whole(cell) end
);
create or replace temporary macro without_time(cell) as regexp_replace(trimmed(cell), '\s+\d+:.*$', '');
create or replace temporary macro date_numbers(cell) as
    regexp_replace(without_time(cell), '[-./]', ' ', 'g');
create or replace temporary macro to_date(cell, day_first) as cast(coalesce(
    case when regexp_matches(cell, '^\s*\d{4}\D') then coalesce(
        try_cast(left(trimmed(cell), 10) as date), try_strptime(trimmed(cell), ['%Y.%m.%d', '%Y-%m'])
    ) end,
    try_strptime(
        regexp_replace(without_time(cell), '[-./, ]+', ' ', 'g'),
        ['%d %b %y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y']
    ),
    case
        when day_first then try_strptime(date_numbers(cell), ['%d %m %y', '%d %m %Y'])
        else try_strptime(date_numbers(cell), ['%m %d %y', '%m %d %Y'])
    end
) as date);
create or replace temporary macro is_filled(cell) as cell is not null;
create or replace temporary macro is_case(cell) as case
    when cell >= '0' and cell < 'A' then true -- starts with a digit, as most ids do
    else lower(trimmed(cell)) not in ('total', 'totals', 'grand total', 'sum', 'mean', 'average')
end;
create or replace temporary macro is_plain_number(cell) as
    cell is null or plain_number(cell) is not null;
create or replace temporary macro is_number(cell) as cell is null or to_number(cell) is not null;
-- Two texts that --where compares. Only dates written year first are sure to sort rightly as text.
create or replace temporary macro is_doubtful_order(one, other) as one <> other and not (
    regexp_matches(one, '^\d{4}-\d\d') and regexp_matches(other, '^\d{4}-\d\d')
);
create or replace temporary macro is_doubtful_difference(one, other) as
    one <> other and to_number(one) = to_number(other);
create or replace temporary macro is_digit_flag(cell) as cell is null or cell in ('0', '1');
create or replace temporary macro is_flag(cell) as cell is null or to_flag(cell) is not null;
create or replace temporary macro is_grade(cell) as
    cell is null or to_whole(cell) in (0, 2, 3, 4, 5);
-- Takes off the apostrophe with which dxduck's CSV files keep a cell from being a formula.
create or replace temporary macro unguarded(cell) as
    regexp_replace(cell, '^''(''*(?:\s*[-=+@]|[\t\r]))', '\1');
create or replace temporary macro is_rank(cell) as
    cell is null or to_whole(cell) between 1 and 1000000;
-- A judge may write a position as P3 or #3, and a model may put quotes around it.
create or replace temporary macro to_hit_rank(cell) as coalesce(
    to_whole(regexp_replace(trim(trimmed(cell), '"''“”'), '^[pP#] ?(\d)', '\1')),
    case
        when lower(trim(trimmed(cell), '"''“”.')) in ('right', 'pass', 'hit') then 1
        when lower(trim(trimmed(cell), '"''“”.')) in ('wrong', 'fail', 'miss') then 0
        -- These are a test's result, which may be right or wrong.
        when lower(trimmed(cell)) in ('positive', 'pos', 'present', 'negative', 'neg', 'absent') then null
        else cast(to_flag(trim(trimmed(cell), '"''“”.')) as bigint)
    end
);
create or replace temporary macro is_verdict(cell) as cell is null or to_hit_rank(cell) in (0, 1);
create or replace temporary macro is_hit_rank(cell) as
    cell is null or to_hit_rank(cell) between -1 and 1000000;
create or replace temporary macro is_count(cell) as to_count(cell) >= 0;
create or replace temporary macro plain_text(cell) as cast(cell as text);
-- Older writers of Parquet store text as bytes, and do not say so.
create or replace temporary macro binary_text(cell) as coalesce(try(decode(cell)), cast(cell as text));
create or replace temporary macro binary_list_text(cell) as
    cast(to_json(list_transform(cell, lambda item: binary_text(item))) as text);
create or replace temporary macro nested_text(cell) as cast(to_json(cell) as text);
-- A column of whole numbers with a gap arrives as floats.
create or replace temporary macro float_text(cell) as
    regexp_replace(cast(cell as text), '\.0$', '');

-- name: blank_na
when list_contains(getvariable('na'), lower(trimmed(cell))) then null

-- name: set_decimal
set variable decimal_mark = $mark;

-- name: csv
set variable first_row = $first_row;
create or replace temporary table typed as
from read_csv(
    $path,
    columns = $columns,
    delim = $delimiter,
    header = $has_header,
    auto_detect = false,
    quote = '"',
    escape = '"',
    new_line = '\n',
    comment = '',
    compression = 'none',
    hive_partitioning = false,
    parallel = $is_parallel,
    strict_mode = true
);

-- name: n_rows
select count(*) from typed;

-- name: line_breaks
select
    sum(strlen(whole_row) - strlen(replace(whole_row, chr(10), ''))),
    bool_or(contains(whole_row, chr(10)) and contains(whole_row, cast($delimiter as text)))
from (select concat({cells}) as whole_row from typed);

-- name: all_rows
select coalesce(columns(*), '') from typed;

-- name: describe_parquet
describe from read_parquet($path, hive_partitioning = false);

-- name: parquet
set variable first_row = 1;
create or replace temporary table typed as
select {cells} from read_parquet($path, hive_partitioning = false);

-- name: describe_frame
describe from given;

-- name: frame
set variable first_row = 1;
create or replace temporary table typed as select {cells} from given;

-- name: checksum
select bit_xor(md5_number(rowid || cast(to_json(typed) as text))) from typed;

-- name: survey
-- Joined exports repeat their header.
delete from typed
where len($headers) > 1
    and {last} is not distinct from $last_header
    and case
        when {last} is not distinct from $last_header
            then list_transform([{cells}], lambda cell: trimmed(cell)) is not distinct from $headers
    end;
select count(*) filter (coalesce({cells}) is not null), max(greatest({sizes})) from typed;

-- name: first_too_long
select min(rowid + getvariable('first_row')) from typed where greatest({lengths}) > $most;

-- name: show_cells
create or replace temporary view cells as
select cast(rowid + getvariable('first_row') as integer) as file_row, {cleaned} from typed;

-- name: n_blanked
select count(trimmed(cell)) - count(cleaned(cell)) from (select unnest({cells}) as cell from typed);

-- name: distinct_cells
select min(file_row) as file_row, cell from ({column}) where cell is not null group by cell order by file_row;

-- name: column
-- One column, even if it is in the grid.
select cast(rowid + getvariable('first_row') as integer) as file_row, cleaned({cell}) as cell from typed;

-- name: melted
-- Several columns as one. Cleaning each by itself would take the planner the square of their number.
select file_row, place, cleaned(raw) as cell
from (
    select file_row, generate_subscripts(all_cells, 1) as place, unnest(all_cells) as raw
    from (
        select cast(rowid + getvariable('first_row') as integer) as file_row, {cells} as all_cells
        from typed
    )
);

-- name: cells_among
select file_row, cell from ({column}) where list_contains($texts, cell) order by file_row;

-- name: blank_cells
update typed set {cell} = null where list_contains($texts, cleaned({cell}));

-- name: float_case
select {cell}
from (select {cell} from cells limit 1)
where regexp_full_match({cell}, '\d+\.0+');

-- name: last_row
select max(rowid) + getvariable('first_row') from typed;

-- name: drop_rows
delete from typed where rowid + getvariable('first_row') in (select unnest(cast($rows as bigint[])));

-- name: first_row
select getvariable('first_row');

-- name: add_column
alter table typed add column {new} text;

-- name: fill_column
update typed set {cell} = cast(given.value as text) from given where typed.rowid = given.id;

-- name: cells_by_id
select rowid, {cell} from typed where cleaned({cell}) is not null;

-- name: first_doubt
select file_row, one, other
from (
    -- The condition may guard a part that fails by itself.
    select file_row, try(cast({one} as text)) as one, try(cast({other} as text)) as other
    from cells
    where typeof({one}) = 'VARCHAR' and typeof({other}) = 'VARCHAR'
)
where {test}(one, other)
order by file_row
limit 1;

-- name: drop_failing
delete from typed
where coalesce({cells}) is not null and rowid + getvariable('first_row') in (
    select file_row from cells where {condition} is not true
);

-- name: drop_blank_rows
create or replace temporary table blank_rows as
select rowid as id
from typed
where case
    when {first} = '```' then true -- closes a table copied from a chat
    when {first} >= '!' and {first} < '~' then false
    else trimmed(concat({cells})) is null
end;
delete from typed
where rowid in (from blank_rows) and (
    not $keep_inner or rowid > (select max(rowid) from typed where rowid not in (from blank_rows))
);
select count(*), exists (from typed) from typed where rowid in (from blank_rows);

-- name: name_rows
create or replace temporary view named_rows as
select *, concat_ws('/', panel, member) as source, {case} as case_id
from (
    select
        *,
        concat_ws('/', {names}) as row_source,
        concat_ws(
            '/',
            case when getvariable('column_source') is null then getvariable('source_name') end,
            {names},
            getvariable('column_source')
        ) as panel,
        coalesce(getvariable('column_member'), trimmed({member})) as member
    from cells
);
create or replace temporary view case_rows as select *, file_row as case_number from named_rows;

-- name: case_hashes
select hash(case_id) from case_rows limit $most;

-- name: values
select trimmed(cell) as value
from ({column})
where cell is not null
group by value
order by count(*) desc, value
limit $most;

-- name: first_fault
select file_row, 1, cell from ({column}) where {test}(cell) is not true order by file_row limit 1;

-- name: first_fault_of
select file_row, place, cell
from ({melted})
where {test}(cell) is not true
order by file_row, place
limit 1;

-- name: number_styles
-- Each example is the first such cell, after its row.
with numbers as (
    select
        file_row,
        cell,
        rtrim(trimmed(cell), ' %') as digits,
        regexp_full_match(digits, '[-+]?[1-9]\d{0,2}[.,]\d{3}') as is_unclear
    from ({melted})
    where cell is not null
)

select
    min((file_row, cell)) filter (is_unclear and contains(digits, ',')) as unclear,
    count(*) filter (
        not is_unclear and regexp_full_match(digits, '[^,]*\d,[\deE+-]*|.*\d\.\d{3}\.\d{3}')
    ) > 0 as has_decimal_comma,
    count(*) filter (
        not is_unclear and regexp_full_match(digits, '[^.]*\.[\deE+-]*|.*\d,\d{3},\d{3}')
    ) > 0 as has_decimal_point,
    min((file_row, cell)) filter (contains(cell, '%')) as percentage,
    min((file_row, cell)) filter (not contains(cell, '%') and abs(to_number(cell)) > 1) as above_one
from numbers;

-- name: finish
drop table typed;

-- name: odd_flag
-- The first cell of a matrix in a rarer word for yes or no, if another column has none such.
with worded as (
    select file_row, place, cell, rarer_flag(lower(trimmed(cell))) is not null as is_rarer
    from ({melted})
    where cell is not null
),

by_column as (
    select place, min((file_row, cell)) filter (is_rarer) as first_rarer from worded group by place
)

select first_rarer[1], place, first_rarer[2]
from by_column
where first_rarer is not null and exists (from by_column where first_rarer is null)
order by place
limit 1;
