-- The rows of a file for a person to judge. Hashes give orders that no load order can change.

-- name: drop_unjudged_draws
delete from dx_store.review_samples
where judge = $judge
    and draw not in (
        select samples.draw
        from dx_store.review_samples as samples
        inner join dx_store.filed_rulings as rulings using (judge, case_id)
        where judge = $judge and rulings.is_match is not null
    );

-- name: undrawn
select case_id
from dx_store.cases
where case_key in (
        select case_key
        from dx_store.pair_cases
        inner join dx_store.pairs using (pair_id)
        where has_lists
    )
    and case_id not in (select case_id from dx_store.review_samples where judge = $judge);

-- name: n_undrawn
select count(*) from ({undrawn});

-- name: frame
-- Keep the cases that the coming draw is the first to be able to take.
delete from dx_store.review_frames
where judge = $judge and draw not in (select draw from dx_store.review_samples where judge = $judge);
insert into dx_store.review_frames
select
    $judge,
    (select coalesce(max(draw), 0) + 1 from dx_store.review_samples where judge = $judge),
    case_id
from ({undrawn})
where case_id not in (select case_id from dx_store.review_frames where judge = $judge);

-- name: draw
insert into dx_store.review_samples
select
    $judge,
    (select coalesce(max(draw), 0) + 1 from dx_store.review_samples where judge = $judge),
    case_id
from ({undrawn})
order by sha256(concat_ws(' ', $seed, case_id))
limit $n_cases;

-- name: sampled
-- The last draw's cases or, if --sample is 0, those of every draw.
select case_id from dx_store.review_samples where judge = $judge qualify $sample = 0 or draw = max(draw) over ();

-- name: draws
select left(sha256(string_agg(case_id, chr(10) order by case_id)), 12)
from dx_store.review_samples
where judge = $judge
group by draw
order by draw;

-- name: attributes
select case_id, attribute, value
from dx_store.attributes
where list_contains(cast($names as text[]), attribute) and value is not null
order by list_position(cast($names as text[]), attribute);

-- name: placed_judges
select judge from dx_store.judges where place is not null order by place;

-- name: foreign
-- How many rulings are staged, how many are on nothing that a review could ask, and the first such.
with asked as (
    select cases.case_id, listed.tidy as listed, truth.tidy as diagnosis
    from ({comparisons}) as comparisons
    inner join dx_store.cases as cases using (case_key)
    inner join dx_store.spellings as listed on comparisons.term_id = listed.term_id
    inner join dx_store.spellings as truth on comparisons.reference_term_id = truth.term_id
),

foreign_rows as (
    select file_row
    from staged_rulings
    anti join asked using (case_id, listed, diagnosis)
    anti join dx_store.answer_items using (item)
)

select (select count(*) from staged_rulings), count(*), min(file_row) from foreign_rows;

-- name: is_auditor
select exists (from dx_store.review_samples where judge = $judge);

-- name: answers
-- In doubt: the reader was not sure and nobody has ruled on the whole answer, or judges differ.
with doubted as (
    select items.item
    from dx_store.answer_items as items
    semi join dx_store.open_answers using (pair_id, case_key)
    where items.item is not null
    union
    select items.item
    from dx_store.answer_items as items
    inner join dx_store.answer_opinions as opinions using (pair_id, case_key)
    group by items.item
    having min(opinions.rank) <> max(opinions.rank)
),

contested as (
    select items.item
    from dx_store.answer_items as items
    inner join dx_store.answer_opinions as opinions using (pair_id, case_key)
    where list_contains(cast($between as text[]), opinions.judge)
    group by items.item, pair_id
    having min(opinions.rank) <> max(opinions.rank) or min(opinions.grade) <> max(opinions.grade)
)

select item, case_id, reference, answer
from ({unruled})
where (cast($sample as integer) is null or case_id in ({sampled}))
    and (not $is_doubtful or item in (select item from doubted))
    and (len(cast($between as text[])) = 0 or item in (select item from contested))
order by sha256(concat_ws(chr(10), $seed, item));

-- name: rows
-- n_hits: the sources in which no better entry is a hit on that reference diagnosis.
with names as ({term_names}),

opined as (
    select
        case_key,
        term_id,
        diagnosis_id,
        bool_or(opinions.judge = $judge) as is_ruled,
        bool_or(is_match) and not bool_and(is_match) as is_disputed,
        bool_or(judges.kind in ('rules', 'ontology') and opinions.grade is null) as is_joined
    from dx_store.opinions as opinions
    inner join dx_store.ordered_judges as judges using (judge)
    group by case_key, term_id, diagnosis_id
),

contested as (
    select distinct case_key, term_id, diagnosis_id, true as is_contested
    from dx_store.opinions
    where list_contains(cast($between as text[]), judge)
    group by pair_id, case_key, term_id, diagnosis_id
    having min(is_match) <> max(is_match) or min(grade) <> max(grade)
),

weighed as (
    select
        asked.case_key,
        asked.term_id,
        asked.diagnosis_id,
        min(asked.listed_id) as listed_id,
        min(truth.text) as reference,
        bool_or(asked.is_exact) as is_exact,
        count(distinct asked.source_id) filter (where (hit.rank < entry.rank) is not true) as n_hits
    from ({comparisons}) as asked
    inner join names as truth on asked.reference_term_id = truth.term_id
    left join dx_store.entries as entry
        on asked.source_id = entry.list_id
        and asked.case_key = entry.case_key
        and asked.listed_id = entry.diagnosis_id
    left join dx_store.judged as hit
        on asked.pair_id = hit.pair_id
        and asked.case_key = hit.case_key
        and asked.diagnosis_id = hit.diagnosis_id
    group by asked.case_key, asked.term_id, asked.diagnosis_id
)

select
    cases.case_id,
    weighed.reference,
    coded.label as reference_label,
    listed.text as listed,
    listed.label as listed_label,
    weighed.n_hits,
    coalesce(opined.is_disputed, false) as is_disputed,
    weighed.is_exact or coalesce(opined.is_joined, false) as is_same_name,
    related.relation,
    related.path
from weighed
inner join dx_store.cases as cases using (case_key)
inner join names as listed on weighed.term_id = listed.term_id
left join names as coded on weighed.diagnosis_id = coded.term_id
left join dx_store.diagnosis_concepts as listed_as on weighed.listed_id = listed_as.diagnosis_id
left join dx_store.diagnosis_concepts as truth_as on weighed.diagnosis_id = truth_as.diagnosis_id
left join dx_store.concept_relations as related
    on listed_as.concept_id = related.listed_id
    and truth_as.concept_id = related.reference_id
    and related.steps <= greatest($near_steps, (select max(max_steps) from dx_store.ontologies))
left join opined
    on weighed.case_key = opined.case_key
    and weighed.term_id = opined.term_id
    and weighed.diagnosis_id = opined.diagnosis_id
left join contested
    on weighed.case_key = contested.case_key
    and weighed.term_id = contested.term_id
    and weighed.diagnosis_id = contested.diagnosis_id
where opined.is_ruled is not true
    and (len(cast($between as text[])) = 0 or contested.is_contested)
    and (
        cast($sample as integer) is null
        or cases.case_id in ({sampled})
    )
order by sha256(concat_ws(chr(10), $seed, cases.case_id, weighed.reference, listed.text));
