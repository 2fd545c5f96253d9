-- Agreement on ordered classes: Cohen's weighted kappa (Psychol Bull 70:213, 1968), and the side
-- on which a source errs. A case counts if both its one true class and its answer have an order.
-- Grain: one row per pair whose reference has an ordered class.
create view metrics_v1.ordinal_metrics as
with cells as (
    select source, reference, true_place, answer_place, n_cases, total_weight
    from dx_store.class_counts
    where true_place is not null and answer_place is not null
),

observed as (
    select
        source,
        reference,
        sum(n_cases) as n_cases,
        fsum(total_weight) as total_weight,
        fsum(total_weight * abs(answer_place - true_place)) as steps,
        fsum(total_weight * (answer_place - true_place) * (answer_place - true_place)) as squares,
        fsum(case when answer_place > true_place then total_weight else 0 end) as higher,
        fsum(case when answer_place < true_place then total_weight else 0 end) as lower_ones
    from cells
    group by source, reference
),

truths as (
    select source, reference, true_place as place, fsum(total_weight) as total_weight
    from cells
    group by source, reference, true_place
),

answers as (
    select source, reference, answer_place as place, fsum(total_weight) as total_weight
    from cells
    group by source, reference, answer_place
),

by_chance as (
    select
        truths.source,
        truths.reference,
        fsum(truths.total_weight * answers.total_weight * abs(answers.place - truths.place)) as steps,
        fsum(
            truths.total_weight * answers.total_weight
            * (answers.place - truths.place) * (answers.place - truths.place)
        ) as squares
    from truths
    inner join answers on truths.source = answers.source and truths.reference = answers.reference
    group by truths.source, truths.reference
),

ordered_pairs as (
    select distinct source, reference from dx_store.class_counts where true_place is not null
)

select
    pairs.source as source,
    pairs.reference as reference,
    cast(coalesce(observed.n_cases, 0) as bigint) as n_with_order,
    cast(pairs.n_cases - coalesce(observed.n_cases, 0) as bigint) as n_without_order,
    1 - observed.steps * observed.total_weight / nullif(by_chance.steps, 0) as kappa_linear,
    1 - observed.squares * observed.total_weight / nullif(by_chance.squares, 0) as kappa_quadratic,
    observed.higher / nullif(observed.total_weight, 0) as graded_higher,
    observed.lower_ones / nullif(observed.total_weight, 0) as graded_lower
from dx_store.counted_pairs as pairs
inner join ordered_pairs
    on pairs.source = ordered_pairs.source and pairs.reference = ordered_pairs.reference
left join observed on pairs.source = observed.source and pairs.reference = observed.reference
left join by_chance on pairs.source = by_chance.source and pairs.reference = by_chance.reference;

comment on view metrics_v1.ordinal_metrics is
    'One row per source and reference with ordered classes: weighted kappas, and over- and undergrading.';
comment on column metrics_v1.ordinal_metrics.n_with_order is
    'Cases whose one true class and first answer both have an order: the denominator here.';
comment on column metrics_v1.ordinal_metrics.n_without_order is 'The other scored cases.';
comment on column metrics_v1.ordinal_metrics.kappa_linear is
    'Agreement beyond chance, where an error costs the steps between the two classes.';
comment on column metrics_v1.ordinal_metrics.kappa_quadratic is
    'Agreement beyond chance, where an error costs the square of those steps.';
comment on column metrics_v1.ordinal_metrics.graded_higher is
    'The share of cases whose answer comes later in the order than the true class.';
comment on column metrics_v1.ordinal_metrics.graded_lower is 'The share whose answer comes earlier.';
