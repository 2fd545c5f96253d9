-- Grain: one row per pair, case and attribute with a value.
create view metrics_v1.case_attributes as
select
    pairs.source as source,
    pairs.reference as reference,
    cases.case_id as case_id,
    attributes.attribute as attribute,
    attributes.value as value,
    case when attributes.kind = 'number' then attributes.number end as number
from dx_store.pair_cases as scored
inner join dx_store.pairs as pairs on scored.pair_id = pairs.pair_id
inner join dx_store.cases as cases on scored.case_key = cases.case_key
inner join dx_store.attributes as attributes on cases.case_id = attributes.case_id
where attributes.value is not null;

comment on view metrics_v1.case_attributes is
    'One row per scored case and attribute, to join with the other views of cases.';
comment on column metrics_v1.case_attributes.number is 'The value, where the attribute is numeric.';
