-- The rulings of every judge, with the files of verdicts that belong to `given`.
-- Grain: one row per stored ruling.
create view dx_store.all_rulings as
select
    judge as judge,
    file_id as file_id,
    file_row as file_row,
    case_id as case_id,
    listed as listed,
    diagnosis as diagnosis,
    is_match as is_match,
    grade as grade,
    note as note
from dx_store.rulings
union all
select
    'given', file_id, file_row, case_id, listed, diagnosis, is_match,
    cast(null as integer), cast(null as text)
from dx_store.verdicts;

comment on view dx_store.all_rulings is 'Private: every stored ruling, with its judge.';
