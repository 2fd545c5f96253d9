-- The name to show for each diagnosis that the study knows, scored or not.
-- Grain: one row per diagnosis.
-- An alias does not lend its label to its code, since it may be a narrower diagnosis rolled up.
create view metrics_v1.diagnosis_names as
with code_labels as (
    select diagnosis_id, coalesce(label, first_label) as label
    from dx_store.diagnoses
    left join (
        select term_id, label as first_label from dx_store.term_labels where is_first
    ) as firsts on diagnosis_id = firsts.term_id
    where diagnosis_id = stands_for_id
),

alternative_names as (
    select alternatives.diagnosis_id, code_labels.label, coalesce(code_labels.label, codes.diagnosis) as part
    from dx_store.alternative_codes as alternatives
    inner join dx_store.diagnoses as codes on alternatives.code_id = codes.diagnosis_id
    inner join code_labels on alternatives.code_id = code_labels.diagnosis_id
),

joint_labels as (
    select diagnosis_id, string_agg(part, ' or ' order by part) as label
    from alternative_names
    group by diagnosis_id
    having count(label) > 0
),

labelled as (
    select
        diagnoses.diagnosis,
        coalesce(code_labels.label, joint_labels.label)
            || case when diagnoses.diagnosis_id = diagnoses.stands_for_id then '' else ' (ruled out)' end
            as label,
        diagnoses.diagnosis_group,
        diagnoses.is_cannot_miss
    from dx_store.diagnoses as diagnoses
    left join code_labels on diagnoses.stands_for_id = code_labels.diagnosis_id
    left join joint_labels on diagnoses.stands_for_id = joint_labels.diagnosis_id
    -- An alias has a row in diagnoses too, which no metric uses.
    where diagnoses.stands_for_id in (select diagnosis_id from dx_store.codings)
)

select
    diagnosis as diagnosis,
    case
        when label is null then diagnosis
        -- Or a figure would show two diagnoses as one.
        when count(*) over (partition by lower(coalesce(label, diagnosis))) > 1
            then label || ' (' || diagnosis || ')'
        else label
    end as diagnosis_name,
    label as label,
    diagnosis_group as diagnosis_group,
    is_cannot_miss as is_cannot_miss
from labelled;

comment on view metrics_v1.diagnosis_names is
    'One row per diagnosis that the study knows, scored or not, with the name to show for it.';
comment on column metrics_v1.diagnosis_names.diagnosis_name is
    'Its label, or else the diagnosis itself. A label that several share is followed by the code.';
comment on column metrics_v1.diagnosis_names.label is
    'Its label in the vocabulary, or else in the first file of aliases or parents to give one.';
comment on column metrics_v1.diagnosis_names.is_cannot_miss is 'Whether the vocabulary marks it cannot-miss.';
