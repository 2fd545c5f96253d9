-- Subgroups. The last three blocks stand in for the tables of their names under the views.

-- name: attributes
select
    attribute,
    case when min(kind) = max(kind) then min(kind) else 'text' end as kind,
    count(distinct value) as n_values
from dx_store.attributes
where attribute is not null
group by attribute
order by attribute;

-- name: values
select value, number, count(*) as n_cases
from dx_store.attributes
where attribute = $attribute
group by value, number;

-- name: sizes
select source, reference, n_cases from dx_store.pairs;

-- name: members
select cases.case_key
from dx_store.cases as cases
left join dx_store.attributes as attributes
    on cases.case_id = attributes.case_id and attributes.attribute = $group_attribute
where case $group_kind
    when 'missing' then attributes.value is null
    when 'text' then attributes.value = $group_label
    else attributes.number >= $group_start and attributes.number < $group_end
end;

-- name: pairs
select
    pairs.pair_id, pairs.source_id, pairs.reference_id, pairs.source, pairs.reference,
    pairs.has_lists, pairs.has_usual, pairs.has_ranks, pairs.has_scores, pairs.has_probabilities,
    pairs.is_scoped,
    sizes.n_cases,
    cast(null as bigint) as n_unscored,
    cast(null as bigint) as n_out_of_scope,
    cast(null as bigint) as n_unanswered,
    cast(null as bigint) as n_ambiguous
from dx_store.pairs as pairs
inner join (
    select pair_id, count(*) as n_cases
    from dx_store.pair_cases
    where case_key in ({members})
    group by pair_id
) as sizes on pairs.pair_id = sizes.pair_id;

-- name: pair_cases
select * from dx_store.pair_cases where case_key in ({members});

-- name: judged
select * from dx_store.judged where case_key in ({members});
