-- Store and read the results of a validation.

-- name: clear
delete from dx_store.checks;
delete from dx_store.faults;

-- name: add_checks
insert into dx_store.checks by name select study.revision, given.* from given, dx_store.study;

-- name: add_faults
insert into dx_store.faults by name from given;

-- name: results
select *
from metrics_v1.validation
order by
    case severity when 'error' then 1 when 'warning' then 2 else 3 end,
    suite, check_name, source, reference, file, file_row, value;
