-- Grain: one row per stored fault of the last validation, or per check that found none.
create view metrics_v1.validation as
select
    faults.source as source,
    faults.reference as reference,
    checks.suite as suite,
    checks.check_name as check_name,
    checks.severity as severity,
    checks.status as status,
    checks.n_faults as n_faults,
    faults.file as file,
    faults.file_row as file_row,
    faults.value as value,
    faults.detail as detail,
    checks.remedy as remedy,
    checks.revision = study.revision as is_current
from dx_store.checks as checks
cross join dx_store.study as study
left join dx_store.faults as faults
    on checks.suite = faults.suite and checks.check_name = faults.check_name;

comment on view metrics_v1.validation is
    'One row per fault of the last validation (up to 1,000 a check), or per check that found none.';
comment on column metrics_v1.validation.source is 'The source at fault, of any role.';
comment on column metrics_v1.validation.reference is 'The reference, where the fault is a pair''s.';
comment on column metrics_v1.validation.suite is 'The expectation suite.';
comment on column metrics_v1.validation.check_name is 'The check.';
comment on column metrics_v1.validation.severity is 'error, warning or info.';
comment on column metrics_v1.validation.status is 'passed, failed or not applicable.';
comment on column metrics_v1.validation.n_faults is 'How many faults the check found in all.';
comment on column metrics_v1.validation.file is 'The file that holds the fault.';
comment on column metrics_v1.validation.file_row is 'Its first row there, as a spreadsheet numbers it.';
comment on column metrics_v1.validation.value is 'The code or case at fault.';
comment on column metrics_v1.validation.detail is 'What is wrong with it.';
comment on column metrics_v1.validation.remedy is 'What to do about it.';
comment on column metrics_v1.validation.is_current is 'False once the study has changed since.';
