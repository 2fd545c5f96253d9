-- A view holds the query, because an export that lacks this table is read through it.
insert into dx_store.caveats
select pair_id, case_key, kind, n from dx_store.pending_caveats;
