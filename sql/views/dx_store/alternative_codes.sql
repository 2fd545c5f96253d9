-- The codes that each text with alternatives stands for. An alias of the whole text overrides them.
-- Grain: one row per such diagnosis and code.
create view dx_store.alternative_codes as
select distinct whole.diagnosis_id as diagnosis_id, part.diagnosis_id as code_id
from dx_store.alternatives as alternatives
inner join dx_store.codings as whole on alternatives.diagnosis = whole.spelling
inner join dx_store.codings as part on alternatives.code = part.spelling
where whole.term_id = whole.diagnosis_id and whole.diagnosis_id <> part.diagnosis_id;

comment on view dx_store.alternative_codes is 'Private: the codes of each diagnosis that has several.';
