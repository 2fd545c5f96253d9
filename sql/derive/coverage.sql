-- The cases that each source names or covers. A test source with --absent empty covers the
-- others too, but they are not stored: new cases would put every such source out of date.
insert into dx_store.coverage
with due as (
    select sources.source_id, sources.role, sources.absent, sources.layout
    from dx_store.sources as sources
    inner join dx_store.pending as pending on sources.source_id = pending.source_id
    where sources.depth = $stage
),

named as (
    select typed.source_id, typed.case_id, bool_or(typed.is_covered) as is_covered
    from dx_store.typed_entries as typed
    inner join due on typed.source_id = due.source_id
    where $stage = 0
    group by typed.source_id, typed.case_id
),

claims as (
    select named.source_id, cases.case_key, true as is_named, named.is_covered
    from named
    inner join dx_store.cases as cases on named.case_id = cases.case_id
    union all
    -- A combined source covers the cases that all its members cover, and a cohort those of
    -- its own cases that its one member covers.
    select
        due.source_id,
        cases.case_key,
        bool_or(coalesce(coverage.is_named, false)),
        bool_and(coalesce(coverage.is_covered, member.absent = 'empty'))
    from due
    inner join dx_store.members as members on due.source_id = members.source_id
    inner join dx_store.sources as member on members.member_id = member.source_id
    cross join dx_store.cases as cases
    left join dx_store.coverage as coverage
        on members.member_id = coverage.source_id and cases.case_key = coverage.case_key
    left join dx_store.cohort_cases as kept
        on due.source_id = kept.source_id and cases.case_id = kept.case_id
    where $stage > 0 and (due.layout <> 'cohort' or kept.case_id is not null)
    group by due.source_id, cases.case_key
)

select source_id, case_key, is_named, is_covered from claims
union all
select due.source_id, cases.case_key, false, true
from due
cross join dx_store.cases as cases
where due.role = 'reference'
    and due.absent = 'empty'
    and not exists (
        select 1
        from claims
        where claims.source_id = due.source_id and claims.case_key = cases.case_key
    );
