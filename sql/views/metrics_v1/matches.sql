-- Grain: one row per pair, case and diagnosis in the usual output or the reference.
create view metrics_v1.matches as
select
    pairs.source as source,
    pairs.reference as reference,
    cases.case_id as case_id,
    diagnoses.diagnosis as diagnosis,
    judged.rank as rank,
    judged.score as score,
    case
        when not judged.is_usual then 'FN'
        when judged.is_reference then 'TP'
        else 'FP'
    end as outcome,
    case when judged.is_usual then judged.matched_by end as matched_by,
    decisions.judge as judge
from dx_store.judged as judged
inner join dx_store.pairs as pairs on judged.pair_id = pairs.pair_id
inner join dx_store.cases as cases on judged.case_key = cases.case_key
inner join dx_store.diagnoses as diagnoses on judged.diagnosis_id = diagnoses.diagnosis_id
inner join dx_store.base_pairs as base on judged.pair_id = base.pair_id
left join dx_store.decisions as decisions
    on base.base_pair_id = decisions.pair_id
    and judged.case_key = decisions.case_key
    and judged.diagnosis_id = decisions.diagnosis_id
    and decisions.is_leading
where pairs.has_usual and (judged.is_usual or judged.is_reference);

comment on view metrics_v1.matches is
    'One row per case and diagnosis in the usual output or the reference, with its outcome.';
comment on column metrics_v1.matches.rank is
    'Position in the list; ties take the worst of their group. An FN has one if it was listed below the cut-off.';
comment on column metrics_v1.matches.score is 'Best score given; negated where lower is better.';
comment on column metrics_v1.matches.outcome is
    'TP (in both), FP (only in the usual output) or FN (only in the reference).';
comment on column metrics_v1.matches.matched_by is
    'Why a TP counts: exact, alias, alternative, ancestor, descendant or verdict.';
comment on column metrics_v1.matches.judge is
    'The judge who decided that the entry is right or wrong; null where none did.';
