-- A view holds the query, because an export that lacks this table is read through it.
insert into dx_store.decisions
select pair_id, case_key, term_id, diagnosis_id, judge, is_match, is_exact, grade, is_leading
from dx_store.pending_decisions;
