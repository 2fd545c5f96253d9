-- Normalised discounted cumulative gain with binary gain, summed over cases.
-- Cases with equally many reference diagnoses share an ideal, so they are summed first.
-- Source: Järvelin and Kekäläinen, ACM TOIS 20:422 (2002).
-- Grain: one row per pair and k.
create view dx_store.rank_gains as
with gains as (
    select
        judged.pair_id,
        counts.n_reference,
        judged.rank,
        count(*) / ln(cast(judged.rank as double) + 1) as gain
    from dx_store.judged as judged
    inner join dx_store.case_counts as counts
        on judged.pair_id = counts.pair_id and judged.case_key = counts.case_key
    where judged.is_reference and judged.rank is not null
    group by judged.pair_id, counts.n_reference, judged.rank
),

-- No reference list is longer than the pair has diagnoses, so they can number the positions.
positions as (
    select pair_id, row_number() over (partition by pair_id order by diagnosis_id) as n
    from dx_store.diagnosis_counts
),

ideals as (
    select
        pair_id,
        n,
        sum(1 / ln(cast(n as double) + 1)) over (
            partition by pair_id order by n rows unbounded preceding
        ) as ideal
    from positions
),

running as (
    select
        cuts.pair_id,
        cuts.k,
        sizes.n_reference,
        sum(coalesce(gains.gain, 0)) over (
            partition by cuts.pair_id, sizes.n_reference order by cuts.k rows unbounded preceding
        ) as gain
    from dx_store.rank_cuts as cuts
    inner join (select distinct pair_id, n_reference from gains) as sizes
        on cuts.pair_id = sizes.pair_id
    left join gains
        on cuts.pair_id = gains.pair_id
        and sizes.n_reference = gains.n_reference
        and cuts.k = gains.rank
)

select
    running.pair_id as pair_id,
    running.k as k,
    -- A hit-rank source has no diagnoses to number, and one answer per case.
    fsum(running.gain / coalesce(ideals.ideal, 1 / ln(cast(2 as double)))) as total_ndcg
from running
left join ideals
    on running.pair_id = ideals.pair_id and least(running.k, running.n_reference) = ideals.n
group by running.pair_id, running.k;

comment on view dx_store.rank_gains is 'Private: the sum over cases of NDCG at each k.';
