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
    given.metric, given.apparent, given.cross_validated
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

-- name: combined
-- The sources that combine their members' usual outputs, and so rest on those members' cut-offs.
select combined.source as source, member.source as member
from dx_store.members as members
inner join dx_store.sources as combined on members.source_id = combined.source_id
inner join dx_store.sources as member on members.member_id = member.source_id
where combined.rule in ('union', 'intersection', 'vote')
order by combined.source, member.source;

-- name: forget_rates
update dx_store.chosen_cutoffs set apparent = null, cross_validated = null where apparent is not null;
