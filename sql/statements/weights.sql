-- Work out design_cases from the declared design, through the temporary tables `drawn` and
-- `weighed`. Each check gives a row per reference that fails it: how many fail, and an example.

-- name: references
select source_id as reference_id from dx_store.sources where role = 'reference' and layout <> 'cohort';

-- name: reference_name
select source from dx_store.sources where source_id = $id;

-- name: stored_faults
select reference_id, fault from dx_store.design_faults;

-- name: named
-- The cases' values of the attributes that have a role.
select design.role, design.name, attributes.case_id, attributes.value, attributes.kind, attributes.number
from dx_store.design as design
inner join dx_store.attributes as attributes on lower(design.name) = lower(attributes.attribute)
where not design.is_source and attributes.value is not null;

-- name: draw
create or replace temporary table drawn as
with deciding_sources as (
    select design.name, sources.source_id, sources.absent, states.has_usual
    from dx_store.design as design
    inner join dx_store.sources as sources on design.name = sources.source
    inner join dx_store.source_states as states on sources.source_id = states.source_id
    where design.is_source
),

outputs as (
    select
        sources.source_id,
        entries.case_key,
        array_to_string(list_sort(list(case
            when sources.has_usual then '''' || diagnoses.diagnosis || ''''
            else concat_ws(' at ', '''' || diagnoses.diagnosis || '''', entries.score, entries.rank)
        end)), ', ') as output
    from deciding_sources as sources
    inner join dx_store.entries as entries on sources.source_id = entries.list_id
    inner join dx_store.diagnoses as diagnoses on entries.diagnosis_id = diagnoses.diagnosis_id
    where entries.is_usual or not sources.has_usual
    group by sources.source_id, entries.case_key
),

clauses as (
    select
        cases.case_id,
        '''' || sources.name || ''' ' || case
            when unclear.case_key is not null then 'is indeterminate'
            when not coalesce(coverage.is_covered, sources.absent = 'empty') then 'has no result'
            else 'gives ' || coalesce(outputs.output, 'no diagnosis')
        end as clause
    from deciding_sources as sources
    cross join dx_store.cases as cases
    left join dx_store.coverage as coverage
        on sources.source_id = coverage.source_id and cases.case_key = coverage.case_key
    left join dx_store.indeterminates as unclear
        on sources.source_id = unclear.source_id and cases.case_key = unclear.case_key
    left join outputs on sources.source_id = outputs.source_id and cases.case_key = outputs.case_key
    union all
    select case_id, '''' || name || ''' is ''' || value || ''''
    from ({named})
    where role = 'verified-by'
),

cells as (
    select case_id, array_to_string(list_sort(list(clause)), ' and ') as cell
    from clauses
    group by case_id
),

case_values as (
    select
        case_id,
        max(value) filter (role = 'weight') as typed_weight,
        max(number) filter (role = 'weight' and kind = 'number') as weight,
        max(value) filter (role = 'strata') as stratum,
        max(value) filter (role = 'cluster') as cluster
    from ({named})
    group by case_id
),

positives as (
    select distinct list_id, case_key
    from dx_store.entries
    where is_usual and list_id in ({references})
)

select
    truths.reference_id,
    cases.case_id,
    case_values.typed_weight,
    case when $has_weight then case_values.weight else 1 end as base_weight,
    coalesce(case_values.stratum, '') as stratum,
    coalesce(case_values.cluster, cases.case_id) as cluster,
    coalesce(cells.cell, '') as cell,
    coalesce(coverage.is_covered, false) as is_verified,
    coalesce(coverage.is_covered, false) and positives.case_key is not null as is_positive
from ({references}) as truths
cross join dx_store.cases as cases
left join dx_store.coverage as coverage
    on truths.reference_id = coverage.source_id and cases.case_key = coverage.case_key
left join positives on truths.reference_id = positives.list_id and cases.case_key = positives.case_key
left join case_values on cases.case_id = case_values.case_id
left join cells on cases.case_id = cells.case_id
where coverage.is_covered or $has_verified_by;

-- name: lost_name
select reference_id, 1 as n, min(name) as example, arg_min(role, name) as detail
from dx_store.design as design
cross join ({references})
where case
    when is_source then name not in (select source from dx_store.sources)
    else name is not null and name not in (select name from ({named}))
end
group by reference_id;

-- name: missing_value
with lacking as (
    select drawn.reference_id, drawn.case_id, design.name
    from drawn
    cross join dx_store.design as design
    anti join ({named}) as named on drawn.case_id = named.case_id and design.name = named.name
    where design.name is not null and not design.is_source
)

select reference_id, count(distinct case_id), min(case_id), name
from lacking
group by reference_id, name
order by name;

-- name: unread_weight
-- One stray cell makes the whole column text, so only those are counted, if there are any.
select reference_id, count(*), min(case_id), arg_min(typed_weight, case_id)
from drawn
where base_weight is null
group by reference_id, isfinite(try_cast(replace(typed_weight, ',', '.') as double)) is true
order by isfinite(try_cast(replace(typed_weight, ',', '.') as double)) is true;

-- name: unfit_weight
select reference_id, count(*), min(case_id), arg_min(typed_weight, case_id)
from drawn
where base_weight <= 0 or not isfinite(base_weight)
group by reference_id;

-- name: extreme_weight
-- Within these bounds no product of sums overflows.
select reference_id, count(*), min(case_id), arg_min(typed_weight, case_id)
from drawn
where base_weight not between 1e-30 and 1e30
group by reference_id;

-- name: split_cluster
select reference_id, count(*), min(case_id), arg_min(cluster, case_id)
from (
    select reference_id, cluster, min(case_id) as case_id
    from drawn
    group by reference_id, cluster
    having min(stratum) <> max(stratum)
)
group by reference_id;

-- name: lone_unit
select reference_id, count(*), min(case_id), arg_min(stratum, case_id)
from (
    select reference_id, stratum, min(case_id) as case_id
    from drawn
    group by reference_id, stratum
    having min(cluster) = max(cluster)
)
group by reference_id;

-- name: unverified_cell
select reference_id, sum(n_cases), min(case_id), arg_min(cell, case_id)
from (
    select reference_id, cell, count(*) as n_cases, min(case_id) as case_id
    from drawn
    group by reference_id, cell
    having not bool_or(is_verified)
)
group by reference_id;

-- name: unverified_stratum
select reference_id, count(*), min(case_id), arg_min(stratum, case_id)
from (
    select reference_id, stratum, min(case_id) as case_id
    from drawn
    group by reference_id, stratum
    having not bool_or(is_verified)
)
group by reference_id;

-- name: one_class
select reference_id, count(*), min(case_id), case when bool_or(is_positive) then 'positive' else 'negative' end
from drawn
where is_verified
group by reference_id
having bool_or(is_positive) = bool_and(is_positive);

-- name: arms
-- Sources that share cases, directly or through others, are one arm, named by its first pair.
with recursive anchors as (
    select pairs.reference_id, scored.case_key, min(pair_id) as anchor
    from dx_store.pair_cases as scored
    inner join dx_store.pairs as pairs using (pair_id)
    where $prevalence is not null
    group by pairs.reference_id, scored.case_key
),

links as (
    select distinct anchors.anchor, pair_id
    from dx_store.pair_cases as scored
    inner join dx_store.pairs as pairs using (pair_id)
    inner join anchors on pairs.reference_id = anchors.reference_id and scored.case_key = anchors.case_key
),

reached (pair_id, origin) as (
    select pair_id, pair_id from links
    union
    select both_ways.other, reached.origin
    from reached
    inner join (
        select anchor as one, pair_id as other from links union all select pair_id, anchor from links
    ) as both_ways on reached.pair_id = both_ways.one
    where reached.origin < both_ways.other
),

arms_of_pairs as (
    select pairs.reference_id, pairs.source_id, min(origin) as arm
    from reached
    inner join dx_store.pairs as pairs using (pair_id)
    group by pairs.reference_id, pairs.source_id
),

-- A case with no result goes with the only arm that was tried on it, or else with the only arm.
-- Any other stays apart, with a null arm.
named as (
    select
        arms.reference_id,
        coverage.case_key,
        coalesce(
            min(arms.arm) filter (coverage.is_covered or unclear.case_key is not null),
            if(min(arms.arm) = max(arms.arm), min(arms.arm), null)
        ) as arm
    from arms_of_pairs as arms
    inner join dx_store.coverage as coverage using (source_id)
    left join dx_store.indeterminates as unclear using (source_id, case_key)
    group by arms.reference_id, coverage.case_key
),

only_arms as (
    select reference_id, if(min(arm) = max(arm), min(arm), null) as arm from arms_of_pairs group by reference_id
)

select only_arms.reference_id, cases.case_id, coalesce(named.arm, only_arms.arm) as arm
from only_arms
cross join dx_store.cases as cases
left join named on only_arms.reference_id = named.reference_id and cases.case_key = named.case_key;

-- name: weigh
create or replace temporary table weighed as
with verified as (
    -- Begg and Greenes, Biometrics 39:207 (1983): a cell's verified cases stand for all of it.
    select
        *,
        case when is_verified then base_weight * (
            fsum(base_weight) over same_cell / fsum(base_weight) filter (is_verified) over same_cell
        ) end as cell_weight,
        fsum(base_weight) over (partition by reference_id) as total
    from drawn
    left join ({arms}) using (reference_id, case_id)
    where not list_contains($faulty, reference_id)
    window same_cell as (partition by reference_id, cell)
),

rescaled as (
    select
        *,
        cell_weight * coalesce(
            case when is_positive then $prevalence else 1 - $prevalence end
                * fsum(cell_weight) over (partition by reference_id, arm)
                / fsum(cell_weight) over (partition by reference_id, arm, is_positive),
            1
        ) as unrounded,
        power(2, ceil(log2(total)) - 50) as step
    from verified
)

select
    reference_id,
    case_id,
    base_weight,
    dense_rank() over (partition by reference_id order by stratum) - 1 as stratum,
    dense_rank() over (partition by reference_id order by cell) - 1 as cell,
    dense_rank() over (partition by reference_id order by arm) - 1 as arm,
    is_verified,
    is_positive,
    -- Every sum of multiples of the step is exact, in any order: a difference of sums is then 0
    -- where it should be, and no result varies with the number of threads.
    round(unrounded / step) * step as weight
from rescaled;

-- name: vanishing_weight
select reference_id, count(*), min(case_id), null from weighed where weight = 0 group by reference_id;

-- name: forget
delete from dx_store.design_cases;
delete from dx_store.design_faults;

-- name: store
insert into dx_store.design_cases by name
select * from weighed where not list_contains($faulty, reference_id) order by reference_id, case_id;
drop table weighed;

-- name: add_fault
insert into dx_store.design_faults values ($id, $fault);

-- name: finish
drop table drawn;
