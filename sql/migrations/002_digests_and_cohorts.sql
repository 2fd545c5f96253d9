-- The checksum of the SQL that made each part: 'views' and 'derived rows'.
create table dx_store.digests (part text not null, digest text not null);

-- A cohort is a reference whose layout is 'cohort', and whose one member is its base reference.
create table dx_store.cohorts (source_id integer not null, condition text not null);

-- The cases that meet each condition. Every write brings them up to date.
create table dx_store.cohort_cases (source_id integer not null, case_id text not null);
