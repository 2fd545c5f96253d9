-- Conditions on cases, and the stored cohorts that follow them.

-- name: attribute
left join dx_store.attributes as {alias}
    on cases.case_id = {alias}.case_id and {alias}.attribute = {name}

-- name: verdicts
select cases.case_key, cases.case_id, {condition} as is_kept from dx_store.cases as cases {joins};

-- name: members
select case_key from ({verdicts}) as verdicts where is_kept;

-- name: counts
select
    count(*) as n_cases,
    count(case when is_kept then 1 end) as n_kept,
    count(case when is_kept is null then 1 end) as n_unknown
from ({verdicts}) as verdicts;

-- name: found_texts
select distinct {text} as found from dx_store.cases as cases {joins} where {condition};

-- name: all
select cohort.source_id, cohort.source, cohorts.condition, base.role as base_role
from dx_store.cohorts as cohorts
inner join dx_store.sources as cohort using (source_id)
inner join dx_store.members as members using (source_id)
left join dx_store.sources as base on members.member_id = base.source_id
order by cohort.source;

-- name: add
insert into dx_store.cohorts values ($id, $condition);

-- name: follow
create or replace temporary table followed as select case_id from ({verdicts}) where is_kept;
insert into dx_store.pending
select $id
where exists (
    select case_id
    from (
        select case_id from followed
        union all
        select case_id from dx_store.cohort_cases where source_id = $id
    )
    group by case_id
    having count(*) = 1
);
delete from dx_store.cohort_cases
where source_id = $id and case_id not in (select case_id from followed);
insert into dx_store.cohort_cases
select $id, case_id
from followed
where case_id not in (select case_id from dx_store.cohort_cases where source_id = $id);

-- name: stored_members
select coverage.case_key
from dx_store.coverage as coverage
inner join dx_store.sources as sources on coverage.source_id = sources.source_id
where sources.source = $cohort_name;
