-- The distinct texts that each source lists, so that no later step scans its rows for them.
insert into dx_store.source_spellings
select source_id, diagnosis as spelling, count(*) as n_rows
from dx_store.typed_entries
where diagnosis is not null and source_id in (select source_id from dx_store.pending)
group by source_id, diagnosis;
