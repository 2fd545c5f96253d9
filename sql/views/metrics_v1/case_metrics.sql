-- Comprehensiveness and relevance follow Fraser, Naimi and Long, Figure 1.
-- Grain: one row per pair and case that both cover.
create view metrics_v1.case_metrics as
select
    scores.source as source,
    scores.reference as reference,
    cases.case_id as case_id,
    scores.n_test as n_test,
    scores.n_reference as n_reference,
    scores.n_matches as n_matches,
    scores.comprehensiveness as comprehensiveness,
    scores.relevance as relevance,
    scores.first_match_rank as first_match_rank,
    scores.reciprocal_rank as reciprocal_rank,
    scores.relevance_with_empty as relevance_with_empty,
    scores.primary_match_rank as primary_match_rank,
    scores.ndcg as ndcg,
    scores.best_grade as best_grade
from dx_store.case_scores as scores
inner join dx_store.cases as cases on scores.case_key = cases.case_key;

comment on view metrics_v1.case_metrics is 'One row per case that both sides cover.';
comment on column metrics_v1.case_metrics.n_test is 'Diagnoses in the usual output.';
comment on column metrics_v1.case_metrics.n_reference is 'Diagnoses in the reference.';
comment on column metrics_v1.case_metrics.n_matches is 'Diagnoses in both.';
comment on column metrics_v1.case_metrics.comprehensiveness is
    'n_matches / n_reference; null if the reference is empty.';
comment on column metrics_v1.case_metrics.relevance is
    'n_matches / n_test; null if the usual output is empty.';
comment on column metrics_v1.case_metrics.relevance_with_empty is
    'Relevance, but 0 for an empty usual output where the reference has a diagnosis.';
comment on column metrics_v1.case_metrics.first_match_rank is
    'Best rank of a reference diagnosis in the whole list; null for a miss or an unranked list.';
comment on column metrics_v1.case_metrics.reciprocal_rank is
    '1 / first_match_rank; 0 for a miss, null if the reference is empty or the list unranked.';
comment on column metrics_v1.case_metrics.primary_match_rank is
    'Rank in the whole list of the best-ranked, or only, reference diagnosis.';
comment on column metrics_v1.case_metrics.ndcg is
    'Normalised discounted cumulative gain of the whole list; null where reciprocal_rank is.';
comment on column metrics_v1.case_metrics.best_grade is
    'Highest grade in the usual output, an ungraded entry taking the lowest that fits it; null if the reference is empty or no judge gave grades.';
