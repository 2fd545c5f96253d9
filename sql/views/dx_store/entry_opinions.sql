-- A judge's verdict on a listed text: yes if it is any of the case's reference diagnoses.
-- Grain: one row per pair that is no cohort's, scored case, listed term and judge who ruled.
create view dx_store.entry_opinions as
select
    opinions.pair_id as pair_id,
    opinions.case_key as case_key,
    opinions.term_id as term_id,
    opinions.judge as judge,
    opinions.place as place,
    decisions.diagnosis_id as diagnosis_id,
    sources.depth = 0 as is_loaded,
    bool_or(opinions.is_match) as is_match,
    max(opinions.grade) as grade,
    coalesce(min(case when opinions.is_match then opinions.note end), min(opinions.note)) as note,
    coalesce(opinions.judge = decisions.judge, false) as is_deciding
from dx_store.opinions as opinions
inner join dx_store.decisions as decisions
    on opinions.pair_id = decisions.pair_id
    and opinions.case_key = decisions.case_key
    and opinions.term_id = decisions.term_id
inner join dx_store.pair_cases as scored
    on opinions.pair_id = scored.pair_id and opinions.case_key = scored.case_key
inner join dx_store.pairs as pairs on opinions.pair_id = pairs.pair_id
inner join dx_store.sources as sources on pairs.source_id = sources.source_id
group by
    opinions.pair_id, opinions.case_key, opinions.term_id, opinions.judge, opinions.place,
    decisions.diagnosis_id, decisions.judge, sources.depth;

comment on view dx_store.entry_opinions is 'Private: each judge''s verdict on each entry.';
