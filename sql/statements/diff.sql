-- Where two versions' usual outputs differ, on the cases that both cover.

-- name: changes
with sides as (
    select
        judged.case_key,
        judged.diagnosis_id,
        bool_or(judged.is_reference) as is_reference,
        bool_or(judged.is_usual and judged.pair_id = $old) as by_old,
        bool_or(judged.is_usual and judged.pair_id = $new) as by_new
    from dx_store.judged as judged
    where judged.pair_id in ($old, $new)
        and judged.case_key in (select case_key from dx_store.pair_cases where pair_id = $old)
        and judged.case_key in (select case_key from dx_store.pair_cases where pair_id = $new)
    group by judged.case_key, judged.diagnosis_id
)

select
    cases.case_id,
    diagnoses.diagnosis,
    case
        when sides.is_reference and sides.by_new then 'gained'
        when sides.is_reference then 'lost'
        when sides.by_new then 'false alarm added'
        else 'false alarm dropped'
    end as change
from sides
inner join dx_store.cases as cases on sides.case_key = cases.case_key
inner join dx_store.diagnoses as diagnoses on sides.diagnosis_id = diagnoses.diagnosis_id
where sides.by_old <> sides.by_new;

-- name: cases
select case_id, diagnosis, change
from ({changes}) as changes
order by case change when 'lost' then 1 when 'gained' then 2 else 3 end, case_id, diagnosis;

-- name: diagnoses
select
    diagnosis,
    count(case when change = 'gained' then 1 end) as n_gained,
    count(case when change = 'lost' then 1 end) as n_lost,
    count(case when change = 'false alarm added' then 1 end) as n_false_alarms_added,
    count(case when change = 'false alarm dropped' then 1 end) as n_false_alarms_dropped
from ({changes}) as changes
group by diagnosis
order by sum(case change when 'gained' then 1 when 'lost' then -1 else 0 end), diagnosis;

-- name: ranks
-- A judge's ranks name no diagnoses, so a case is gained or lost by moving up or down.
select
    cases.case_id,
    earlier.first_match_rank as rank_old,
    later.first_match_rank as rank_new,
    case when later.reciprocal_rank > earlier.reciprocal_rank then 'gained' else 'lost' end as change
from dx_store.case_scores as earlier
inner join dx_store.case_scores as later on earlier.case_key = later.case_key
inner join dx_store.cases as cases on earlier.case_key = cases.case_key
where earlier.pair_id = $old
    and later.pair_id = $new
    and earlier.reciprocal_rank <> later.reciprocal_rank
order by change desc, cases.case_id;
