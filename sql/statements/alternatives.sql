-- Texts that stand for any one of several codes. They do so in every source.

-- name: store
insert into dx_store.alternatives
select distinct $id, diagnosis, trimmed(part)
from (
    select diagnosis, unnest(string_split(diagnosis, $separator)) as part
    from (select distinct diagnosis from staged where source = $source)
    where contains(diagnosis, $separator)
)
where trimmed(part) is not null;
insert into dx_store.pending select source_id from dx_store.sources;

-- name: any
select exists (from dx_store.alternatives);

-- name: overlap
-- Two members' answers that are the same in part. Only a union under test can hold both.
with answers as (
    select combined.source, members.member_id, entries.case_key, entries.diagnosis_id
    from dx_store.sources as combined
    inner join dx_store.members as members using (source_id)
    inner join dx_store.entries as entries on members.member_id = entries.list_id
    where combined.layout = 'combined'
        and not (combined.rule = 'union' and combined.role = 'test')
        and (entries.is_usual or combined.rule = 'fusion')
)

select one.source, cases.case_id, one_name.diagnosis, other_name.diagnosis
from answers as one
inner join answers as other using (source, case_key)
inner join dx_store.relatives as relatives
    on one.diagnosis_id = relatives.listed_id and other.diagnosis_id = relatives.diagnosis_id
inner join dx_store.cases as cases using (case_key)
inner join dx_store.diagnoses as one_name on one.diagnosis_id = one_name.diagnosis_id
inner join dx_store.diagnoses as other_name on other.diagnosis_id = other_name.diagnosis_id
where relatives.relation = 'alternative' and one.member_id <> other.member_id
order by all
limit 1;

-- name: met_by_columns
select distinct pairs.source
from dx_store.pairs as pairs
inner join dx_store.judged as judged using (pair_id)
where judged.is_reference
    and judged.diagnosis_id in (select diagnosis_id from dx_store.alternative_codes)
    and pairs.source_id in (select source_id from dx_store.scopes where kind = 'columns')
    and pairs.source_id in (select source_id from dx_store.pending)
order by pairs.source;
