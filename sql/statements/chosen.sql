-- The cut-offs that were chosen on a study's own cases.

-- name: forget
-- Those no longer in force, and their cases.
delete from dx_store.chosen_cutoffs as chosen
where not exists (
    from dx_store.cutoffs as cutoffs
    where (cutoffs.source_id, cutoffs.diagnosis, cutoffs.threshold, cutoffs.top)
        is not distinct from (chosen.source_id, chosen.diagnosis, chosen.threshold, chosen.top)
);
delete from dx_store.chosen_cases where choice not in (select choice from dx_store.chosen_cutoffs);

-- name: next_choice
delete from dx_store.chosen_cutoffs
where list_contains($ids, source_id) and diagnosis is not distinct from $diagnosis;
select coalesce(max(choice), 0) + 1 from dx_store.chosen_cases;

-- name: add_rates
insert into dx_store.chosen_cutoffs
select
    source_id, $choice, diagnosis, threshold, top, $goal,
    given.metric, given.apparent, given.cross_validated,
    (
        select base.reference_id
        from dx_store.base_pairs as bases
        inner join dx_store.pair_ids as base on bases.base_pair_id = base.pair_id
        where bases.pair_id = $pair_id
    ),
    null
from dx_store.cutoffs
cross join given
where list_contains($ids, source_id) and diagnosis is not distinct from $diagnosis;

-- name: add_cases
insert into dx_store.chosen_cases
select $choice, case_id from dx_store.cases semi join given using (case_key);

-- name: any
select source_id from dx_store.chosen_cutoffs limit 1;

-- name: in_force
select * from metrics_v1.chosen_cutoffs order by source, diagnosis nulls first;

-- name: has_rates
select exists (from dx_store.chosen_cutoffs where apparent is not null);

-- name: forget_stale_rates
-- A new choice takes its checksum. Returns how many rates no longer hold.
create or replace temporary table checksums as
with choices as (select distinct source_id, reference_id, choice from dx_store.chosen_cutoffs)

select
    choices.choice,
    cast(sum(hash(
        choices.source_id, cases.case_id, judged.score, judged.rank, judged.is_reference, cast(weights.weight as real)
    )) as text) as checksum
from choices
inner join dx_store.pair_ids as pairs using (source_id, reference_id)
inner join dx_store.chosen_cases using (choice)
inner join dx_store.cases as cases using (case_id)
inner join dx_store.pair_cases using (pair_id, case_key)
left join dx_store.judged as judged using (pair_id, case_key)
left join dx_store.reference_weights as weights using (reference_id, case_key)
group by choices.choice;
update dx_store.chosen_cutoffs as chosen
set checksum = checksums.checksum
from checksums
where chosen.choice = checksums.choice and chosen.checksum is null;
update dx_store.chosen_cutoffs
set apparent = null, cross_validated = null
where apparent is not null
    and not exists (
        from checksums where checksums.choice = chosen_cutoffs.choice and checksums.checksum = chosen_cutoffs.checksum
    );
