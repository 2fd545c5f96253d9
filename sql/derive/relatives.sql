-- Which listed diagnosis may earn credit for which, among those in use, by the shortest path.
-- One with alternatives is as near as its nearest code, and no step from one that shares a code.
insert into dx_store.relatives
with recursive in_use as (
    select distinct codings.diagnosis_id
    from dx_store.codings as codings
    where codings.spelling in (
        select spelling from dx_store.source_spellings
        union select diagnosis from dx_store.scopes
        union select code from dx_store.alternatives
    )
),

edges as (
    select distinct child.diagnosis_id as child_id, parent.diagnosis_id as parent_id
    from dx_store.parents as parents
    inner join dx_store.codings as child on parents.code = child.spelling
    inner join dx_store.codings as parent on parents.parent = parent.spelling
    cross join dx_store.study as study
    where child.diagnosis_id <> parent.diagnosis_id and study.credit <> 'none'
),

paths (child_id, ancestor_id, steps) as (
    select child_id, parent_id, 1
    from edges
    where child_id in (select diagnosis_id from in_use)
    union all
    select distinct paths.child_id, edges.parent_id, paths.steps + 1
    from paths
    inner join edges on paths.ancestor_id = edges.child_id
    where paths.steps < 64
),

shortest as (
    select paths.child_id, paths.ancestor_id, study.credit, min(paths.steps) as steps
    from paths
    cross join dx_store.study as study
    where paths.ancestor_id in (select diagnosis_id from in_use)
        and paths.steps <= coalesce(study.max_steps, paths.steps)
    group by paths.child_id, paths.ancestor_id, study.credit
),

links as (
    select ancestor_id as listed_id, child_id as diagnosis_id, 'ancestor' as relation, steps
    from shortest
    where credit in ('ancestor', 'both')
    union all
    select child_id, ancestor_id, 'descendant', steps
    from shortest
    where credit in ('descendant', 'both')
    union all
    select distinct code_id, code_id, 'alternative', 0 from dx_store.alternative_codes
),

codes as (
    select diagnosis_id, diagnosis_id as code_id from in_use
    union all
    select diagnosis_id, code_id from dx_store.alternative_codes
),

routes as (
    select
        listed.diagnosis_id as listed_id,
        truth.diagnosis_id,
        links.relation,
        links.steps,
        row_number() over (
            partition by listed.diagnosis_id, truth.diagnosis_id order by links.steps, links.relation
        ) as nearness
    from links
    inner join codes as listed on links.listed_id = listed.code_id
    inner join codes as truth on links.diagnosis_id = truth.code_id
    where listed.diagnosis_id <> truth.diagnosis_id
)

select listed_id, diagnosis_id, relation, steps from routes where nearness = 1;
