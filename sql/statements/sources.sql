-- Sources and their settings. Every change marks its source as pending.

-- name: all
select
    sources.source_id,
    sources.source,
    sources.role,
    sources.absent,
    sources.layout,
    sources.has_ranks,
    sources.has_scores,
    sources.is_lower_better,
    sources.depth,
    states.has_usual,
    sources.source_id in (
        select source_id from dx_store.cutoffs
        union
        select source_id from dx_store.scopes where kind = 'only'
    ) as has_settings,
    panels.panel as member_of,
    panels.kind as member_kind
from dx_store.sources as sources
left join dx_store.panel_members as panels on sources.source_id = panels.source_id
left join dx_store.source_states as states on sources.source_id = states.source_id
order by sources.source;

-- name: free_id
select min(id)
from range(1, $most + 1) as ids (id)
where id not in (
    select source_id from dx_store.sources union select source_id from dx_store.pending
);

-- name: save
delete from dx_store.sources where source_id = $source_id;
insert into dx_store.sources values (
    $source_id, $source, $role, $absent, $layout, $has_ranks, $has_scores, $is_lower_better,
    $rule, $at_least, $depth
);
insert into dx_store.pending values ($source_id);

-- name: diagnoses
-- What a cut-off of this source may name: its own spellings, and the codes they become.
with listed as (
    select codings.diagnosis_id
    from dx_store.codings as codings
    where codings.spelling in (
        select spelling from dx_store.source_spellings where list_contains($ids, source_id)
        union
        select diagnosis from dx_store.scopes where list_contains($ids, source_id)
    )
    union
    select diagnosis_id from dx_store.combined_entries where list_contains($ids, source_id)
)
select distinct spelling
from dx_store.codings
where diagnosis_id in (
    from listed union select code_id from dx_store.alternative_codes semi join listed using (diagnosis_id)
)
order by spelling;

-- name: clear_cutoff
delete from dx_store.cutoffs
where source_id = $id and (
    $everything
    or (diagnosis is null and $term is null)
    or diagnosis in (
        select same.spelling
        from dx_store.spellings as named
        inner join dx_store.codings as coded on named.spelling = coded.spelling
        inner join dx_store.codings as same on coded.diagnosis_id = same.diagnosis_id
        where named.term = $term
    )
);
insert into dx_store.pending values ($id);

-- name: add_cutoff
insert into dx_store.cutoffs values ($id, $diagnosis, $threshold, $top);

-- name: set_reading
update dx_store.sources set role = $role, absent = $absent where source_id = $id;
insert into dx_store.pending values ($id);

-- name: set_scope
delete from dx_store.scopes where source_id = $id and kind = $kind;
insert into dx_store.scopes select $id, $kind, unnest(cast($diagnoses as text[]));

-- name: panel
select member from dx_store.panel_members where panel = $name;

-- name: join_panel
delete from dx_store.panel_members where source_id = $id;
insert into dx_store.panel_members values ($id, $panel, $member, $kind);

-- name: copy_settings
insert into dx_store.cutoffs
select * replace ($id as source_id) from dx_store.cutoffs where source_id = $model and $cutoffs;
insert into dx_store.scopes
select * replace ($id as source_id)
from dx_store.scopes
where source_id = $model and kind = 'only' and $only;

-- name: add_members
insert into dx_store.members select $id, unnest($members);

-- name: unfit_members
select combined.source, member.source, member.layout, combined.rule
from dx_store.members as members
inner join dx_store.sources as combined on members.source_id = combined.source_id
inner join dx_store.sources as member on members.member_id = member.source_id
where (member.layout in ('hit-rank', 'judge') and combined.layout <> 'cohort')
    or (combined.rule = 'fusion' and not member.has_ranks and not member.has_scores)
    or (combined.rule = 'mean' and not member.has_scores)
    or (combined.rule = 'mean' and combined.is_lower_better <> member.is_lower_better);

-- name: scales
select
    member.source,
    states.has_probabilities,
    states.is_scoped,
    member.source_id in (select source_id from dx_store.classifiers) as is_classifier
from dx_store.members as members
inner join dx_store.sources as member on members.member_id = member.source_id
inner join dx_store.source_states as states on members.member_id = states.source_id
where members.source_id = $id
order by member.source;

-- name: users
select sources.source
from dx_store.members as members
inner join dx_store.sources as sources using (source_id)
where members.member_id = $id
order by sources.source;

-- name: clear
{clear_rows};
delete from dx_store.cutoffs where source_id = $id;
delete from dx_store.chosen_cutoffs where source_id = $id;
delete from dx_store.chosen_cases where choice not in (select choice from dx_store.chosen_cutoffs);
delete from dx_store.scopes where source_id = $id;

-- name: clear_rows
insert into dx_store.pending
select source_id from dx_store.sources where exists (from dx_store.alternatives where source_id = $id);
delete from dx_store.alternatives where source_id = $id;
delete from dx_store.typed_entries where source_id = $id;
delete from dx_store.typed_indeterminates where source_id = $id;
delete from dx_store.answers where source_id = $id;
update dx_store.answer_rulings set source_id = 0 where source_id = $id;
delete from dx_store.answer_readings where source_id = $id;
delete from dx_store.answer_measures where source_id = $id;
delete from dx_store.answer_confidences where source_id = $id;
delete from dx_store.source_files where source_id = $id;
delete from dx_store.members where source_id = $id;
delete from dx_store.cohorts where source_id = $id;
delete from dx_store.cohort_cases where source_id = $id;
insert into dx_store.pending values ($id);

-- name: drop
delete from dx_store.panel_members where source_id = $id;
delete from dx_store.sources where source_id = $id;

-- name: drop_orphans
-- The judge has rows only for the files of hit-rank sources, and goes with the last of them.
create or replace temporary table unjudged as
select links.source_id, links.file_id
from dx_store.source_files as links
inner join dx_store.sources as sources using (source_id)
qualify sources.layout = 'judge' and count(*) over (partition by links.file_id) = 1;
insert into dx_store.pending select source_id from unjudged;
delete from dx_store.typed_entries where file_id in (select file_id from unjudged);
delete from dx_store.source_files where file_id in (select file_id from unjudged);
delete from dx_store.sources
where layout = 'judge' and not exists (from dx_store.sources where layout = 'hit-rank');
delete from dx_store.files
where kind = 'entries' and file_id not in (select file_id from dx_store.source_files);

-- name: unseen_only
select distinct scopes.diagnosis
from dx_store.scopes as scopes
inner join dx_store.codings as codings on scopes.diagnosis = codings.spelling
where scopes.kind = 'only' and codings.diagnosis_id not in (
    select diagnosis_id
    from dx_store.codings
    where spelling in (
        select spelling from dx_store.source_spellings
        union
        select diagnosis from dx_store.scopes where kind = 'columns'
        union
        select code from dx_store.alternatives
    )
)
order by scopes.diagnosis;
