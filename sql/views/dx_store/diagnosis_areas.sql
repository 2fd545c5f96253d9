-- Each diagnosis's areas, from the ranks of its positive cases (Mann-Whitney).
-- Only the levels that hold a positive case matter, so this ranks the entries once and
-- walks those few, which is several times quicker than the full walk.
-- Sources: Hanley and McNeil, Radiology 143:29 (1982); DeLong et al., Biometrics 44:837 (1988).
-- Grain: one row per pair with scores or ranks, and diagnosis.
create view dx_store.diagnosis_areas as
with ranked as (
    select
        pair_id,
        diagnosis_id,
        is_listed,
        is_reference,
        rank() over down - 1 as n_above,
        cume_dist() over down as share_through
    from dx_store.judged
    window down as (
        partition by pair_id, diagnosis_id order by coalesce(score, -rank) desc nulls last
    )
),

levels as (
    select
        pair_id,
        diagnosis_id,
        is_listed,
        n_above,
        max(share_through) as share_through,
        count(*) as new_tp
    from ranked
    where is_reference
    group by pair_id, diagnosis_id, is_listed, n_above
),

counted as (
    select
        counts.source,
        counts.reference,
        levels.diagnosis_id,
        levels.n_above,
        cast(counts.n_reference as double) as n_positive,
        cast(counts.n_negative as double) as n_negative,
        cast(levels.new_tp as double) as new_tp,
        cast(sum(levels.new_tp) over (
            partition by counts.source, counts.reference, levels.diagnosis_id
            order by levels.n_above rows unbounded preceding
        ) as double) as tp,
        -- Unlisted cases tie last, whether or not they have a row.
        case
            when levels.is_listed then floor(levels.share_through * counts.n_judged + 0.5)
            else counts.n_cases
        end as n_through
    from levels
    inner join dx_store.diagnosis_counts as counts
        on levels.pair_id = counts.pair_id and levels.diagnosis_id = counts.diagnosis_id
),

placed as (
    select
        source,
        reference,
        diagnosis_id,
        n_positive,
        n_negative,
        new_tp,
        tp,
        n_through,
        n_negative - (n_through - tp) as negatives_below,
        n_through - n_above - new_tp as negatives_tied
    from counted
),

-- Each positive's share of negatives beaten, and each negative's share of positives lost to,
-- are summed as squares. A negative's square grows by a step at every level above it.
moments as (
    select
        source,
        reference,
        diagnosis_id,
        fsum(new_tp * tp / n_through) / n_positive as average_precision,
        fsum(new_tp * (negatives_below + negatives_tied / 2))
            / nullif(n_positive * n_negative, 0) as auc,
        fsum(new_tp * power(negatives_below + negatives_tied / 2, 2))
            / nullif(n_positive * n_negative * n_negative, 0) as positive_square,
        fsum(
            negatives_below * (tp * tp - power(tp - new_tp, 2))
            + negatives_tied * (power(tp - new_tp / 2, 2) - power(tp - new_tp, 2))
        ) / nullif(n_positive * n_positive * n_negative, 0) as negative_square,
        -- Hanley and McNeil count a three-way tie as a third, DeLong as a quarter.
        fsum(new_tp * negatives_tied * negatives_tied / 12)
            / nullif(n_positive * n_negative * n_negative, 0) as positive_ties,
        fsum(negatives_tied * new_tp * new_tp / 12)
            / nullif(n_positive * n_positive * n_negative, 0) as negative_ties
    from placed
    group by source, reference, diagnosis_id, n_positive, n_negative
)

select
    counts.diagnosis_id as diagnosis_id,
    counts.source as source,
    counts.reference as reference,
    counts.n_reference as n_positive,
    counts.n_negative as n_negative,
    moments.auc as auc,
    moments.average_precision as average_precision,
    moments.positive_square as positive_square,
    moments.negative_square as negative_square,
    moments.negative_square + moments.negative_ties as q1,
    moments.positive_square + moments.positive_ties as q2
from dx_store.diagnosis_counts as counts
inner join dx_store.pairs as pairs on counts.pair_id = pairs.pair_id
left join moments
    on counts.source = moments.source
    and counts.reference = moments.reference
    and counts.diagnosis_id = moments.diagnosis_id
where pairs.has_ranks;

comment on view dx_store.diagnosis_areas is 'Private: the areas of each pair and diagnosis.';
