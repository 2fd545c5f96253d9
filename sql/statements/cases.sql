-- Case attributes: from `case_rows` through `staged_attributes` to the store.

-- name: start
set variable file_number = $number;
create temporary table if not exists staged_attributes (
    file_number integer default getvariable('file_number'),
    file_row integer,
    case_id text,
    attribute text,
    value text,
    kind text,
    number double
);

-- name: name_all
insert into staged_attributes (file_row, case_id) select file_row, case_id from case_rows;

-- name: is_mostly_numbers
select 2 * count(to_number({cell})) > count({cell}) from cells;

-- name: value_counts
select {cell}, count(*) from cells where {cell} is not null group by all order by all;

-- name: date_readings
select
    bool_and(by_day is not null),
    bool_and(by_month is not null),
    bool_or(by_day <> by_month)
from (
    select to_date(cell, true) as by_day, to_date(cell, false) as by_month
    from (select distinct {cell} as cell from cells where {cell} is not null)
);

-- name: stage
insert into staged_attributes (file_row, case_id, attribute, value, kind, number)
select
    file_row,
    case_id,
    $name,
    case $kind
        when 'date' then cast(to_date({cell}, $day_first) as text)
        -- F and f are one group.
        when 'text' then min(trimmed({cell})) over (partition by lower(trimmed({cell})))
        else trimmed({cell})
    end,
    $kind,
    case $kind
        when 'number' then to_number({cell})
        when 'date' then to_date({cell}, $day_first) - date '1970-01-01'
    end
from case_rows
where {cell} is not null;

-- name: stage_blanks
insert into staged_attributes (file_row, case_id, attribute)
select file_row, case_id, $name from case_rows where {cell} is null;

-- name: has_dates
select 1 from staged_attributes where kind = 'date' limit 1;

-- name: staged_counts
select
    count(distinct case_id),
    count(distinct case_id) filter (case_id not in (select case_id from dx_store.cases)),
    (select count(*) from dx_store.cases),
    coalesce(list(distinct attribute order by attribute) filter (attribute is not null), [])
from staged_attributes;

-- name: store
-- An attribute keeps the spelling it has in the study.
insert into dx_store.attributes
select
    cast($file_ids as integer[])[staged.file_number],
    staged.file_row,
    staged.case_id,
    coalesce(known.attribute, staged.attribute),
    staged.value,
    staged.kind,
    staged.number
from staged_attributes as staged
left join (select distinct attribute from dx_store.attributes) as known
    on lower(staged.attribute) = lower(known.attribute);
drop table staged_attributes;

-- name: drop_restated
delete from dx_store.attributes
where (case_id, lower(attribute)) in (select (case_id, lower(attribute)) from staged_attributes);
delete from staged_attributes where value is null;

-- name: drop_orphans
-- What a load said of its cases goes with them.
delete from dx_store.attributes
where file_id in (select file_id from dx_store.files where kind = 'cases' and (options ->> 'is_of_load') = 'true')
    and case_id not in (select case_id from dx_store.typed_entries);
delete from dx_store.files
where kind = 'cases'
    and (options ->> 'is_of_load') = 'true'
    and file_id not in (select file_id from dx_store.attributes);

-- name: contradiction
with contradicted as (
    select case_id, attribute, [min(value), max(value)] as both_values,
        max((file_id, file_row)) as place
    from dx_store.attributes
    group by case_id, attribute
    having min(value) <> max(value)
)

select files.file, place[2], case_id, attribute, both_values
from contradicted
inner join dx_store.files as files on place[1] = files.file_id
order by place
limit 1;

-- name: drop_repeats
delete from dx_store.attributes
where attribute is not null and rowid not in (
    select min(rowid) from dx_store.attributes group by case_id, attribute
);
