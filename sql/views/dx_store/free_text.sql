-- The pairs whose source answers in words that nothing has coded or judged, with how well
-- spelling alone matches them. A code has a digit and no space; most of these texts are not so.
-- Grain: one row per such pair.
create view dx_store.free_text as
with worded as (
    select source_id
    from dx_store.source_spellings
    where not exists (select 1 from dx_store.vocabulary)
        and not exists (select 1 from dx_store.judges)
        and not exists (select 1 from dx_store.verdicts)
    group by source_id
    having 2 * count(case when regexp_matches(spelling, '^[^ ]*[0-9][^ ]*$') then 1 end) < count(*)
        -- A handful of texts are labels, not free text.
        and count(*) >= 20
),

uncoded as (
    select pairs.pair_id, pairs.source, pairs.reference
    from dx_store.pairs as pairs
    inner join worded on pairs.source_id = worded.source_id
    inner join dx_store.source_states as states on pairs.source_id = states.source_id
    where not states.has_verdicts and not pairs.is_scoped
),

counts as (
    select
        uncoded.source,
        uncoded.reference,
        count(case when judged.is_listed then 1 end) as n_listed,
        count(case when judged.is_reference then 1 end) as n_reference,
        count(case when judged.is_listed and judged.is_reference then 1 end) as n_found
    from dx_store.judged as judged
    inner join uncoded on judged.pair_id = uncoded.pair_id
    group by uncoded.source, uncoded.reference, judged.diagnosis_id
)

select
    source as source,
    reference as reference,
    cast(sum(n_found) as double) / nullif(sum(n_reference), 0) as share_found,
    cast(sum(case when n_reference > 0 then n_listed else 0 end) as double)
        / nullif(sum(n_listed), 0) as share_known
from counts
group by source, reference;

comment on view dx_store.free_text is 'Private: how well spelling alone matches free text.';
