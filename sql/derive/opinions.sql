-- A view holds the query, because an export that lacks this table is read through it.
insert into dx_store.opinions
select
    pair_id, case_key, term_id, diagnosis_id, judge, place, is_match, grade, note, is_named, is_first
from dx_store.pending_opinions;
