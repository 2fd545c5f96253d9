-- The distinct texts that each source lists, so that no later step scans its rows for them.
insert into dx_store.source_spellings
select
    source_id,
    diagnosis as spelling,
    count(*) as n_rows,
    count(verdict) as n_verdicts,
    min(score) as lowest_score,
    max(score) as highest_score
from dx_store.typed_entries
where diagnosis is not null and source_id in (select source_id from dx_store.pending)
group by source_id, diagnosis;
