-- The subgroups that each case belongs to.
-- Grain: one row per case and attribute with a value.
create view dx_store.memberships as
select cases.case_key as case_key, attributes.attribute as attribute, attributes.value as value
from dx_store.attributes as attributes
inner join dx_store.cases as cases on attributes.case_id = cases.case_id
where attributes.value is not null;

comment on view dx_store.memberships is 'Private: the subgroups of each case.';
