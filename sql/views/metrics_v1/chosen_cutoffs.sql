-- The cut-offs in force that `threshold --apply` chose, and how much that choice flatters.
-- Grain: one row per pair that scores a case on which one was chosen, cut-off and rate.
create view metrics_v1.chosen_cutoffs as
with in_force as (
    select chosen.*
    from dx_store.chosen_cutoffs as chosen
    inner join dx_store.cutoffs as cutoffs
        on chosen.source_id = cutoffs.source_id
        and chosen.diagnosis is not distinct from cutoffs.diagnosis
        and chosen.threshold is not distinct from cutoffs.threshold
        and chosen.top is not distinct from cutoffs.top
    -- The threshold for a classifier's only diagnosis takes the place of its source's.
    left join (
        select distinct cutoffs.source_id
        from dx_store.cutoffs as cutoffs
        inner join dx_store.classifiers as classifiers on cutoffs.source_id = classifiers.source_id
        where cutoffs.diagnosis is not null and cutoffs.threshold is not null
    ) as overruled on chosen.source_id = overruled.source_id
    where chosen.diagnosis is not null or overruled.source_id is null
),

reused as (
    select scored.pair_id, choices.choice, count(*) as n_cases
    from (select distinct source_id, choice from in_force) as choices
    inner join dx_store.pairs as pairs on choices.source_id = pairs.source_id
    inner join dx_store.chosen_cases as chosen on choices.choice = chosen.choice
    inner join dx_store.cases as cases on chosen.case_id = cases.case_id
    inner join dx_store.pair_cases as scored
        on pairs.pair_id = scored.pair_id and cases.case_key = scored.case_key
    group by scored.pair_id, choices.choice
)

select
    pairs.source as source,
    pairs.reference as reference,
    in_force.diagnosis as diagnosis,
    in_force.goal as goal,
    pairs.n_cases as n_cases,
    reused.n_cases as n_chosen_on,
    in_force.metric as metric,
    case when base.pair_id is not null then in_force.apparent end as apparent,
    case when base.pair_id is not null then in_force.cross_validated end as cross_validated,
    case when base.pair_id is not null then in_force.apparent - in_force.cross_validated end as optimism
from in_force
inner join dx_store.pairs as pairs on in_force.source_id = pairs.source_id
inner join reused on pairs.pair_id = reused.pair_id and in_force.choice = reused.choice
inner join dx_store.base_pairs as bases on pairs.pair_id = bases.pair_id
left join dx_store.pair_ids as base
    on bases.base_pair_id = base.pair_id and in_force.reference_id = base.reference_id;

comment on view metrics_v1.chosen_cutoffs is
    'One row per rate of a cut-off that was chosen on the cases that it is scored on: its optimism.';
comment on column metrics_v1.chosen_cutoffs.diagnosis is
    'The diagnosis that the cut-off is for; null for the whole source.';
comment on column metrics_v1.chosen_cutoffs.goal is 'What it was chosen for, such as youden.';
comment on column metrics_v1.chosen_cutoffs.n_chosen_on is 'Scored cases that took part in the choice.';
comment on column metrics_v1.chosen_cutoffs.metric is 'The rate: sensitivity, specificity, ppv, npv or f1.';
comment on column metrics_v1.chosen_cutoffs.apparent is
    'Its value on the cases that chose the cut-off; null against another reference, or once they have changed.';
comment on column metrics_v1.chosen_cutoffs.cross_validated is
    'Its value by ten-fold cross-validation of that choice: what to expect on new cases.';
comment on column metrics_v1.chosen_cutoffs.optimism is 'apparent less cross_validated.';
