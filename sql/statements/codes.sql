-- Vocabulary, aliases, parents and verdicts: from `cells` through `staged_codes` to the store.

-- name: keep_relation
delete from typed
where not (
    regexp_replace(lower({predicate}), '^.*[:#/]|[\s_]', '', 'g') = $relation
    and lower(coalesce({negation}, '')) not in ('not', 'true')
    and {subject} <> 'sssom:NoTermFound'
) is not false;

-- name: stage_vocabulary
create or replace temporary table staged_codes as
select
    file_row,
    {code},
    trimmed({name}),
    min(trimmed({group})) over (partition by lower(trimmed({group}))),
    coalesce(to_flag({cannot_miss}), false)
from cells;

-- name: stage_aliases
create or replace temporary table staged_codes as
select file_row, {alias}, {code} from cells where {code} is not null;

-- name: stage_parents
create or replace temporary table staged_codes as
select file_row, {code}, {parent} from cells where {parent} is not null;

-- name: stage_verdicts
create or replace temporary table staged_codes as
select file_row, trimmed({case}), {listed}, {reference}, to_flag({verdict})
from cells
where {verdict} is not null;

-- name: store
insert into dx_store.{kind} select $file_id, * from staged_codes;

-- name: vocabulary_claims
select file, file_row, '', code, '', concat_ws(', ', diagnosis_group, if(is_cannot_miss, 'cannot miss', null))
from dx_store.vocabulary
inner join dx_store.files using (file_id)
order by file_id, file_row;

-- name: aliases_claims
select file, file_row, '', alias, '', code
from dx_store.aliases
inner join dx_store.files using (file_id)
order by file_id, file_row;

-- name: verdicts_claims
select file, file_row, case_id, listed, coalesce(diagnosis, ''), if(is_match, 'right', 'wrong')
from dx_store.verdicts
inner join dx_store.files using (file_id)
order by file_id, file_row;

-- name: aliases_links
select file, file_row, alias, code from dx_store.aliases inner join dx_store.files using (file_id);

-- name: parents_links
select file, file_row, code, parent from dx_store.parents inner join dx_store.files using (file_id);

-- name: has_parents
select exists (from dx_store.parents);

-- name: credit
select credit from dx_store.study;

-- name: set_credit
update dx_store.study set credit = $credit, max_steps = $max_steps;
