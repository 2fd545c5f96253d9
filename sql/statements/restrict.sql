-- Stand-ins for the tables that hold cases, with only the cases that the query {members} gives.

-- name: by_key
select * from dx_store.{table} where case_key in ({members});

-- name: by_id
select *
from dx_store.{table}
where case_id in (select case_id from dx_store.cases where case_key in ({members}));

-- name: rulings
select *
from dx_store.rulings
where case_id is null
    or case_id in (select case_id from dx_store.cases where case_key in ({members}));

-- name: sizes
select pair_id, count(*) as n_cases
from dx_store.pair_cases
where case_key in ({members})
group by pair_id;

-- name: pair_settings
pairs.pair_id, pairs.source_id, pairs.reference_id, pairs.source, pairs.reference,
pairs.has_lists, pairs.has_usual, pairs.has_ranks, pairs.has_scores, pairs.has_probabilities,
pairs.is_scoped, pairs.has_positions

-- name: cohort_pairs
select
    {pair_settings},
    coalesce(sizes.n_cases, 0) as n_cases,
    coalesce(caveats.n_unscored, 0) as n_unscored,
    coalesce(caveats.n_out_of_scope, 0) as n_out_of_scope,
    coalesce(caveats.n_unanswered, 0) as n_unanswered,
    coalesce(caveats.n_ambiguous, 0) as n_ambiguous
from dx_store.pairs as pairs
left join ({sizes}) as sizes on pairs.pair_id = sizes.pair_id
left join (
    select
        pair_id,
        cast(sum(case when kind = 'unscored' then n end) as bigint) as n_unscored,
        cast(sum(case when kind = 'out of scope' then n end) as bigint) as n_out_of_scope,
        cast(sum(case when kind = 'unanswered' then n end) as bigint) as n_unanswered,
        cast(sum(case when kind = 'ambiguous' then n end) as bigint) as n_ambiguous
    from dx_store.caveats
    where case_key in ({members})
    group by pair_id
) as caveats on pairs.pair_id = caveats.pair_id;

-- name: group_pairs
-- A subgroup has no row where it has no scored case, and does not repeat the study's caveats.
select
    {pair_settings},
    sizes.n_cases,
    cast(null as bigint) as n_unscored,
    cast(null as bigint) as n_out_of_scope,
    cast(null as bigint) as n_unanswered,
    cast(null as bigint) as n_ambiguous
from dx_store.pairs as pairs
inner join ({sizes}) as sizes on pairs.pair_id = sizes.pair_id;

-- name: both
select case_key from ({one}) as one where case_key in ({other});

-- name: keep
create temporary table if not exists case_sets (set_id integer, case_key integer);
insert into temp.case_sets select $set_id, case_key from ({members});

-- name: kept
select case_key from temp.case_sets where set_id = ${name};

-- name: built_in_functions
select distinct lower(function_name) from duckdb_functions() where internal;

-- name: analysts_macros
select distinct lower(function_name) from duckdb_functions() where not internal;
