-- Follow each spelling's aliases to their end. Loading refuses cycles and longer chains.
insert into dx_store.codings
with recursive links as (
    select distinct aliased.term_id as term_id, target.term_id as target_id
    from dx_store.aliases as aliases
    inner join dx_store.spellings as aliased on aliases.alias = aliased.spelling
    inner join dx_store.spellings as target on aliases.code = target.spelling
    where aliased.term_id <> target.term_id
),

chains (term_id, target_id, steps) as (
    select term_id, target_id, 1 from links
    union all
    select chains.term_id, links.target_id, chains.steps + 1
    from chains
    inner join links on chains.target_id = links.term_id
    where chains.steps < 64
),

ends as (
    select term_id, target_id
    from chains
    where not exists (select 1 from links where links.term_id = chains.target_id)
)

select
    spellings.spelling,
    spellings.term_id,
    coalesce(ends.target_id, spellings.term_id) as diagnosis_id
from dx_store.spellings as spellings
left join ends on spellings.term_id = ends.term_id;
