-- Each case's true cause, and the source's answer: the diagnosis that it ranks first. An empty
-- list has no answer, and nor has a tie for first place.
-- Grain: one row per pair of ranked lists and case with a reference diagnosis.
create view dx_store.case_causes as
select
    pairs.source as source,
    pairs.reference as reference,
    judged.case_key as case_key,
    count(case when judged.is_reference then 1 end) as n_reference,
    min(case when judged.is_reference then judged.diagnosis_id end) as true_id,
    min(case when judged.rank = 1 then judged.diagnosis_id end) as answer_id
from dx_store.judged as judged
inner join dx_store.pairs as pairs on judged.pair_id = pairs.pair_id
where pairs.has_lists and pairs.has_positions and (judged.is_reference or judged.rank = 1)
group by pairs.source, pairs.reference, judged.case_key
having count(case when judged.is_reference then 1 end) > 0;

comment on view dx_store.case_causes is 'Private: the true cause and the answer of each case.';
