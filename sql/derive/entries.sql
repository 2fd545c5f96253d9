-- Recode by credit, merge duplicates, rank, and cut off, in that order. A huge study takes its
-- cases in several parts, because the merge and the sort together may not fit in memory.
insert into dx_store.entries
with coded_cutoffs as (
    select cutoffs.source_id, codings.diagnosis_id, cutoffs.threshold, cutoffs.top
    from dx_store.cutoffs as cutoffs
    left join dx_store.codings as codings on cutoffs.diagnosis = codings.spelling
),

cutoffs as (
    -- Aliases and alternatives can bring two cut-offs to one diagnosis; the looser stands.
    select source_id, diagnosis_id, min(threshold) as threshold, max(top) as top
    from (
        select source_id, diagnosis_id, threshold, top from coded_cutoffs
        union all
        select cutoffs.source_id, alternatives.diagnosis_id, cutoffs.threshold, cutoffs.top
        from coded_cutoffs as cutoffs
        inner join dx_store.alternative_codes as alternatives
            on cutoffs.diagnosis_id = alternatives.code_id
    ) as of_any_code
    group by source_id, diagnosis_id
),

merged as (
    select
        entries.list_id,
        entries.case_key,
        coalesce(credits.diagnosis_id, entries.diagnosis_id) as diagnosis_id,
        min(entries.term_id) as term_id,
        min(entries.rank) as given_rank,
        max(entries.score) as score,
        -- An entry answers to the cut-off of the code it was listed under.
        bool_or(coalesce(entries.score >= coalesce(single.threshold, whole.threshold), true))
            as passes_threshold,
        max(coalesce(single.top, whole.top, 2147483647)) as top,
        bool_or(entries.verdict) as verdict,
        min(credits.matched_by) as matched_by
    from dx_store.pending_entries as entries
    left join dx_store.credits as credits
        on entries.list_id = credits.list_id
        and entries.case_key = credits.case_key
        and entries.term_id = credits.term_id
    left join cutoffs as single
        on entries.source_id = single.source_id and entries.diagnosis_id = single.diagnosis_id
    left join cutoffs as whole
        on entries.source_id = whole.source_id and whole.diagnosis_id is null
    where entries.stage = $stage and entries.case_key % $n_parts = $part
    group by entries.list_id, entries.case_key, coalesce(credits.diagnosis_id, entries.diagnosis_id)
),

counted as (
    select
        *,
        rank() over best_first - 1 as n_before,
        count(*) over best_first as n_through
    from merged
    window best_first as (partition by list_id, case_key order by coalesce(given_rank, -score))
),

-- Ties take the worst position of their group. A gap in given ranks stands, and so moves
-- everything after it.
ranked as (
    select
        *,
        case
            when coalesce(given_rank, score) is not null then n_through + max(
                case when given_rank > n_through then given_rank - 1 - n_before else 0 end
            ) over (partition by list_id, case_key order by coalesce(given_rank, -score))
        end as rank
    from counted
)

select
    list_id,
    case_key,
    diagnosis_id,
    term_id,
    rank,
    score,
    passes_threshold and coalesce(rank <= top, true) as is_usual,
    verdict,
    matched_by
from ranked;
