-- What the settings of the sources in $ids do.

-- name: cutoffs
select coalesce(diagnosis, ''), threshold is not null, top is not null
from dx_store.cutoffs
where list_contains($ids, source_id);

-- name: only
select distinct diagnosis
from dx_store.scopes
where list_contains($ids, source_id) and kind = 'only'
order by diagnosis;

-- name: absent
with named as (
    select case_id, source_id, bool_or(is_covered) as is_covered
    from dx_store.typed_entries
    where list_contains($ids, source_id)
    group by case_id, source_id
),

cases as (
    select count(named.source_id) as n_sources, bool_and(named.is_covered) as is_covered
    from dx_store.cases as cases
    left join named on cases.case_id = named.case_id
    group by cases.case_id
)

select count(*) filter (n_sources < len($ids)), count(*) filter (not is_covered) from cases;

-- name: n_zero
select count(*)
from dx_store.typed_entries
inner join dx_store.sources using (source_id)
anti join dx_store.cutoffs using (source_id)
where list_contains($ids, source_id) and score = 0 and not is_lower_better;

-- name: n_cut
select count(distinct members.member_id)
from dx_store.members as members
inner join dx_store.cutoffs as cutoffs on members.member_id = cutoffs.source_id
where members.source_id = $id;

-- name: n_uncombined
select count(*)
from dx_store.coverage
where list_contains($ids, source_id) and is_named and not is_covered;
