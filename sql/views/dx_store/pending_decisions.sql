-- The judge who decided each listed text: for a match, the first to rule on the diagnosis that it
-- is credited with; otherwise the first to rule on it at all.
-- Grain: one row per credited pair, case and listed term that a judge decided or that matches.
create view dx_store.pending_decisions as
with recoded as (
    select
        listed.pair_id,
        listed.case_key,
        listed.term_id,
        listed.list_position,
        listed.diagnosis_id = coalesce(credits.diagnosis_id, listed.diagnosis_id)
            or sharing.listed_id is not null as is_same_code,
        coalesce(credits.diagnosis_id, listed.diagnosis_id) as diagnosis_id,
        credits.matched_by
    from dx_store.pending_texts as listed
    left join dx_store.credits as credits
        on listed.pair_id = credits.list_id
        and listed.case_key = credits.case_key
        and listed.term_id = credits.term_id
    left join dx_store.relatives as sharing
        on listed.diagnosis_id = sharing.listed_id
        and credits.diagnosis_id = sharing.diagnosis_id
        and sharing.relation = 'alternative'
),

ruled as (
    select
        recoded.*,
        opinions.judge,
        opinions.place,
        opinions.grade,
        row_number() over (
            partition by recoded.pair_id, recoded.case_key, recoded.term_id
            order by opinions.place, opinions.grade desc nulls last
        ) as preference
    from recoded
    left join dx_store.opinions as opinions
        on recoded.pair_id = opinions.pair_id
        and recoded.case_key = opinions.case_key
        and recoded.term_id = opinions.term_id
        and opinions.diagnosis_id = case
            when recoded.matched_by is null then opinions.diagnosis_id else recoded.diagnosis_id
        end
    where recoded.matched_by is not null or opinions.judge is not null
)

select
    pair_id as pair_id,
    case_key as case_key,
    term_id as term_id,
    diagnosis_id as diagnosis_id,
    judge as judge,
    matched_by is not null as is_match,
    matched_by is not null and is_same_code as is_exact,
    grade as grade,
    -- Texts that merge are explained by the one that gives them their rank.
    row_number() over (
        partition by pair_id, case_key, diagnosis_id
        order by
            list_position nulls last,
            case when is_same_code = (matched_by in ('exact', 'alias', 'alternative')) then 0 else 1 end,
            case when matched_by in ('ancestor', 'descendant') and judge is null then 0 else 1 end,
            place nulls last,
            term_id
    ) = 1 as is_leading
from ruled
where preference = 1;

comment on view dx_store.pending_decisions is 'Private: the judge who decided each pending entry.';
