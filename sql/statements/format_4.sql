-- Stand-ins for what an export of format 4 lacks, so that today's views run over its tables.

-- name: class_orders
select file_id, file_row, diagnosis as code, score as class_order from dx_store.typed_entries where false;

-- name: chosen_cutoffs
select
    source_id, top as choice, diagnosis, threshold, top, diagnosis as goal, diagnosis as metric,
    threshold as apparent, threshold as cross_validated, source_id as reference_id,
    diagnosis as checksum
from dx_store.cutoffs
where false;

-- name: chosen_cases
select case_key as choice, case_id from dx_store.cases where false;

-- name: design_cases
select *, 0 as arm from dx_store.design_cases;
