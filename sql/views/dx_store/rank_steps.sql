-- What each rank adds to the sums over cases that rank_sweep divides.
-- Grain: one row per pair and rank that occurs.
create view dx_store.rank_steps as
with places as (
    select
        pair_id,
        case_key,
        rank,
        count(*) as new_listed,
        count(case when is_reference then 1 end) as new_matches
    from dx_store.judged
    where rank is not null
    group by pair_id, case_key, rank
),

running as (
    select
        pair_id,
        case_key,
        rank,
        new_listed,
        new_matches,
        cast(sum(new_listed) over down as double) as n_listed,
        cast(sum(new_matches) over down as double) as n_matches
    from places
    window down as (partition by pair_id, case_key order by rank rows unbounded preceding)
)

select
    running.pair_id as pair_id,
    running.rank as rank,
    count(case when running.n_listed = running.new_listed then 1 end) as new_answered,
    count(case when running.rank = counts.first_match_rank then 1 end) as new_hits,
    count(case when running.rank = counts.primary_match_rank then 1 end) as new_primary_hits,
    fsum(cast(running.new_matches as double) / greatest(counts.n_reference, 1))
        as new_comprehensiveness,
    fsum(
        running.n_matches / running.n_listed
        - (running.n_matches - running.new_matches)
        / greatest(running.n_listed - running.new_listed, 1)
    ) as new_relevance
from running
inner join dx_store.case_counts as counts
    on running.pair_id = counts.pair_id and running.case_key = counts.case_key
group by running.pair_id, running.rank;

comment on view dx_store.rank_steps is 'Private: what each rank adds to the sums over cases.';
