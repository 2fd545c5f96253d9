-- The cases that a source got wrong. Like the views, this runs on every engine.

-- name: cases
-- Grain: one row per pair and case with an error. $top and $diagnosis_id are 0 for none.
-- A source that says yes or no to each diagnosis (`makes_calls`) errs by any wrong yes. A
-- differential is meant to hold wrong diagnoses, so it errs by lacking a right one or ranking it lower.
-- Where the answer is the likeliest class (`is_by_first`), no cut-off counts, as none does for accuracy.
with chosen as (
    select
        pairs.pair_id,
        base.base_pair_id,
        pairs.source_id,
        pairs.source,
        pairs.reference,
        pairs.has_lists,
        pairs.pair_id in ({by_first}) as is_by_first,
        pairs.has_usual and $top = 0 and pairs.pair_id not in ({by_first}) as is_cut,
        classifiers.source_id is not null or $diagnosis_id <> 0 as is_binary,
        $top = 0 and pairs.has_usual and pairs.pair_id not in ({by_first}) and (
            pairs.is_scoped or not pairs.has_ranks or classifiers.source_id is not null or $diagnosis_id <> 0
        ) as makes_calls
    from dx_store.pairs as pairs
    inner join dx_store.base_pairs as base on pairs.pair_id = base.pair_id
    left join dx_store.classifiers as classifiers on pairs.source_id = classifiers.source_id
    where pairs.pair_id in ({pair_ids})
),

entries as (
    select
        judged.pair_id,
        judged.case_key,
        judged.diagnosis_id,
        judged.rank,
        judged.score,
        judged.is_reference,
        judged.is_listed and case
            when chosen.is_by_first then judged.rank = 1
            when chosen.is_cut then judged.is_usual
            else true
        end as is_given,
        judged.is_listed and case
            when chosen.is_cut then judged.is_usual
            else judged.rank <= greatest($top, 1, min(judged.rank) over same_case)
        end as is_said,
        $diagnosis_id in (0, diagnoses.stands_for_id) as is_asked,
        case
            when diagnoses.label <> diagnoses.diagnosis then diagnoses.label || ' (' || diagnoses.diagnosis || ')'
            else diagnoses.diagnosis
        end as name,
        min(case when judged.is_reference then judged.rank end) over same_case as first_match_rank
    from dx_store.judged as judged
    inner join chosen on judged.pair_id = chosen.pair_id
    inner join dx_store.diagnoses as diagnoses on judged.diagnosis_id = diagnoses.diagnosis_id
    window same_case as (partition by judged.pair_id, judged.case_key)
),

counts as (
    select
        pair_id,
        case_key,
        count(case when is_asked and is_reference then 1 end) as n_reference,
        count(case when is_asked and is_reference and is_given then 1 end) as n_found,
        count(case when is_asked and is_said and not is_reference then 1 end) as n_wrong,
        min(case when is_asked and is_reference then rank end) as rank,
        max(case when is_asked then score end) as score
    from entries
    group by pair_id, case_key
),

kinds as (
    select
        counts.*,
        case
            when n_reference > 0 and n_found = 0 then case when is_binary then 'false negative' else 'missed' end
            when $top = 0 and n_found < n_reference then 'partly missed'
            when n_wrong > 0 and (makes_calls or (is_cut and n_reference = 0)) then 'false positive'
            when rank > greatest($top, 1) and not makes_calls then 'ranked lower'
        end as error
    from counts
    inner join chosen on counts.pair_id = chosen.pair_id
),

wrong_entries as (
    select entries.*
    from entries
    inner join kinds on entries.pair_id = kinds.pair_id and entries.case_key = kinds.case_key
    where kinds.error is not null
),

texts as (
    select
        pair_id,
        case_key,
        string_agg(case when is_reference then name end, '; ' order by name) as truth,
        string_agg(case when is_said then name end, '; ' order by rank nulls last, name) as said
    from wrong_entries
    group by pair_id, case_key
),

-- Who ruled on each wrong entry that counts against the source, or else on its whole answer.
rulers as (
    select distinct wrong_entries.pair_id, wrong_entries.case_key, coalesce(decisions.judge, 'no judge') as judge
    from wrong_entries
    inner join chosen on wrong_entries.pair_id = chosen.pair_id
    inner join kinds on wrong_entries.pair_id = kinds.pair_id and wrong_entries.case_key = kinds.case_key
    left join dx_store.decisions as decisions
        on chosen.base_pair_id = decisions.pair_id
        and wrong_entries.case_key = decisions.case_key
        and wrong_entries.diagnosis_id = decisions.diagnosis_id
        and decisions.is_leading
    where wrong_entries.is_said
        and not wrong_entries.is_reference
        and (kinds.error <> 'ranked lower' or wrong_entries.rank <= wrong_entries.first_match_rank)
),

deciders as (
    select pair_id, case_key, string_agg(judge, '; ' order by judge) as judges
    from rulers
    group by pair_id, case_key
),

coverage as (
    select chosen.reference, scored.case_key, count(*) as n_sources
    from dx_store.pair_cases as scored
    inner join chosen on scored.pair_id = chosen.pair_id
    group by chosen.reference, scored.case_key
)

select
    chosen.source as source,
    chosen.reference as reference,
    cases.case_id as case_id,
    kinds.error as error,
    case when chosen.has_lists then texts.truth end as truth,
    case when chosen.has_lists then texts.said end as said,
    case when not chosen.is_binary then kinds.rank end as rank,
    case
        when chosen.is_binary then case when sources.is_lower_better then -kinds.score else kinds.score end
    end as score,
    case
        when chosen.has_lists then coalesce(deciders.judges, whole.judge, 'no judge')
        else chosen.reference
    end as decided_by,
    answers.answer as answer,
    coverage.n_sources as n_sources
from kinds
inner join chosen on kinds.pair_id = chosen.pair_id
inner join dx_store.sources as sources on chosen.source_id = sources.source_id
inner join dx_store.cases as cases on kinds.case_key = cases.case_key
inner join texts on kinds.pair_id = texts.pair_id and kinds.case_key = texts.case_key
inner join coverage on chosen.reference = coverage.reference and kinds.case_key = coverage.case_key
left join deciders on kinds.pair_id = deciders.pair_id and kinds.case_key = deciders.case_key
left join dx_store.answer_opinions as whole
    on chosen.base_pair_id = whole.pair_id and kinds.case_key = whole.case_key and whole.is_first
left join dx_store.answers as answers on chosen.source_id = answers.source_id and cases.case_id = answers.case_id
order by chosen.reference, chosen.source, cases.case_id;
