-- Bookkeeping around the steps in sql/derive.

-- name: touch_case_followers
-- These store a row for every case of the study.
insert into dx_store.pending
select source_id
from dx_store.sources
where layout = 'combined' or (role = 'reference' and absent = 'empty');

-- name: touch_combined
-- What the judges make one rests on every source, and a combined source rests on that.
create or replace temporary table due as
with recursive touched as (
    (
        select source_id from dx_store.pending
        union all
        select source_id
        from dx_store.sources
        where layout = 'combined' and (exists (from dx_store.judges) or exists (from dx_store.meanings))
    )
    union
    select members.source_id
    from dx_store.members as members
    inner join touched on members.member_id = touched.source_id
)
select distinct source_id from touched;
delete from dx_store.pending;
insert into dx_store.pending select source_id from due;

-- name: was_derived
-- A source has a state from when it is first derived, and until then nothing to forget.
select exists (from dx_store.source_states semi join dx_store.pending using (source_id));

-- name: forget_sources
create or replace temporary table stale as
select source_id as id from dx_store.pending
union
select pair_id
from dx_store.pair_ids
where source_id in (select source_id from dx_store.pending)
    or reference_id in (select source_id from dx_store.pending);
delete from dx_store.pair_ids where pair_id in (select id from stale);
delete from dx_store.caveats where pair_id in (select id from stale);
delete from dx_store.pairs where pair_id in (select id from stale);
delete from dx_store.answer_items where pair_id in (select id from stale);
delete from dx_store.answer_opinions where pair_id in (select id from stale);
delete from dx_store.opinions where pair_id in (select id from stale);
delete from dx_store.decisions where pair_id in (select id from stale);
delete from dx_store.case_grades where pair_id in (select id from stale);
delete from dx_store.credits where list_id in (select id from stale);
delete from dx_store.combined_entries where source_id in (select source_id from dx_store.pending);
delete from dx_store.indeterminates where source_id in (select source_id from dx_store.pending);
delete from dx_store.assessed where source_id in (select source_id from dx_store.pending);
delete from dx_store.source_states where source_id in (select source_id from dx_store.pending);
delete from dx_store.source_spellings where source_id in (select source_id from dx_store.pending);

-- name: forget_rows
delete from dx_store.pair_cases where pair_id in (select id from stale);
delete from dx_store.judged where pair_id in (select id from stale);
delete from dx_store.entries where list_id in (select id from stale);
delete from dx_store.coverage where source_id in (select source_id from dx_store.pending);

-- name: forget_coding
delete from dx_store.codings;
delete from dx_store.relatives;
delete from dx_store.meanings;
delete from dx_store.diagnoses;

-- name: new_spellings
select spelling from dx_store.used_spellings anti join dx_store.spellings using (spelling);

-- name: add_spellings
-- A term keeps its id, because the rows of sources that are not pending hold it.
insert into dx_store.spellings
select
    given.spelling,
    given.tidy,
    given.term,
    coalesce(
        known.term_id,
        (select coalesce(max(term_id), 0) from dx_store.spellings)
            + dense_rank() over (order by given.term)
    )
from given
left join (select distinct term, term_id from dx_store.spellings) as known
    on given.term = known.term;

-- name: drop_unused_spellings
delete from dx_store.spellings
where spelling not in (select spelling from dx_store.used_spellings);

-- name: drop_unnamed_cases
delete from dx_store.cases
where case_id not in (
    select case_id from dx_store.typed_entries union select case_id from dx_store.attributes
);

-- name: n_entries
select coalesce(sum(n_rows), 0) from dx_store.source_spellings;

-- name: greatest_depth
select coalesce(max(sources.depth), 0)
from dx_store.sources as sources
semi join dx_store.pending using (source_id);

-- name: finish
delete from dx_store.pending;
delete from dx_store.due_pairs;
