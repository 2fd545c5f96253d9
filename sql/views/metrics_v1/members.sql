-- Grain: one row per reader or run.
create view metrics_v1.members as
select
    sources.source as source,
    members.panel as member_of,
    members.member as member,
    members.kind as kind
from dx_store.panel_members as members
inner join dx_store.sources as sources on members.source_id = sources.source_id;

comment on view metrics_v1.members is
    'One row per reader or run. Join it to a view and average by member_of for the source''s value.';
comment on column metrics_v1.members.source is 'The member as the other views name it: SOURCE/MEMBER.';
comment on column metrics_v1.members.member_of is 'The source that is the mean of its members.';
comment on column metrics_v1.members.member is 'The reader or run.';
comment on column metrics_v1.members.kind is 'reader or run.';
