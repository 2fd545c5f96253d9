-- The texts that a verdict or the hierarchy may recode. A lower position is a better one.
-- Grain: one row per credited pair, case and listed term.
create view dx_store.pending_texts as
select
    list_id as pair_id,
    case_key as case_key,
    term_id as term_id,
    diagnosis_id as diagnosis_id,
    min(coalesce(rank, -score)) as list_position,
    bool_or(verdict) as verdict
from dx_store.pending_entries
where stage = -1
group by list_id, case_key, term_id, diagnosis_id;

comment on view dx_store.pending_texts is 'Private: the listed texts that a refresh may recode.';
