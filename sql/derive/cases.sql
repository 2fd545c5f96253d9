-- Number the cases that are new to the study: whole numbers sort and join faster than text.
insert into dx_store.cases
with named as (
    select case_id
    from dx_store.typed_entries
    where source_id in (select source_id from dx_store.pending)
    union
    select case_id from dx_store.attributes
)

select
    (select coalesce(max(case_key), 0) from dx_store.cases)
        + row_number() over (order by named.case_id) as case_key,
    named.case_id
from named
where not exists (select 1 from dx_store.cases as known where known.case_id = named.case_id);
