-- The sources that rank nothing, because they have only one diagnosis to offer: a column of
-- their own, or the study's only one. A list that --only narrows keeps its ranks.
-- Grain: one row per such source.
create view dx_store.classifiers as
select source_id as source_id
from dx_store.sources
where layout not in ('hit-rank', 'judge')
    and (
        (select count(distinct stands_for_id) from dx_store.diagnoses) = 1
        or source_id in (
            select assessed.source_id
            from dx_store.assessed as assessed
            left join dx_store.scopes as scopes
                on assessed.source_id = scopes.source_id and scopes.kind = 'only'
            where scopes.source_id is null
                and assessed.diagnosis_id not in (select diagnosis_id from dx_store.alternative_codes)
            group by assessed.source_id
            having count(*) = 1
        )
    );

comment on view dx_store.classifiers is 'Private: the sources that have one diagnosis to offer.';
