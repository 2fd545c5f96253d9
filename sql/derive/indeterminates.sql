-- The cases that a source leaves uncovered because its result was neither positive nor negative.
insert into dx_store.indeterminates
with due as (
    select sources.source_id
    from dx_store.sources as sources
    inner join dx_store.pending as pending on sources.source_id = pending.source_id
    where sources.depth = $stage
),

typed as (
    select distinct typed.source_id, cases.case_key
    from dx_store.typed_indeterminates as typed
    inner join due on typed.source_id = due.source_id
    inner join dx_store.cases as cases on typed.case_id = cases.case_id
),

touched as (
    select distinct members.source_id, of_member.case_key
    from dx_store.members as members
    inner join due on members.source_id = due.source_id
    inner join dx_store.indeterminates as of_member on members.member_id = of_member.source_id
),

-- A combination inherits a member's, unless another member has no result at all.
inherited as (
    select touched.source_id, touched.case_key
    from touched
    inner join dx_store.members as members on touched.source_id = members.source_id
    inner join dx_store.sources as member on members.member_id = member.source_id
    left join dx_store.coverage as coverage
        on members.member_id = coverage.source_id and touched.case_key = coverage.case_key
    left join dx_store.indeterminates as of_member
        on members.member_id = of_member.source_id and touched.case_key = of_member.case_key
    group by touched.source_id, touched.case_key
    having bool_and(
        of_member.case_key is not null or coalesce(coverage.is_covered, member.absent = 'empty')
    )
)

select claims.source_id, claims.case_key
from (select source_id, case_key from typed union all select source_id, case_key from inherited) as claims
inner join dx_store.coverage as coverage
    on claims.source_id = coverage.source_id and claims.case_key = coverage.case_key
where not coverage.is_covered;
