-- The checksum of the SQL that made each part: 'views' and 'derived rows'.
create table dx_store.digests (part text not null, digest text not null);

-- A cohort is a reference whose layout is 'cohort', and whose one member is its base reference.
create table dx_store.cohorts (source_id integer not null, condition text not null);

-- The cases that meet each condition. Every write brings them up to date.
create table dx_store.cohort_cases (source_id integer not null, case_id text not null);

-- A model's whole answer, where a source was read from prose.
create table dx_store.answers (
    source_id integer not null,
    file_id integer,
    file_row integer,
    case_id text not null,
    answer text
);

-- The person `given` needs no row: the table verdicts and the column typed_entries.verdict are theirs.
create table dx_store.judges (
    judge text not null,
    kind text not null,      -- person, model or rules
    place integer,           -- in the order that the user set; else people, models, rules
    model text,
    prompt text,
    judged_at timestamp not null
);

create table dx_store.rulings (
    judge text not null,
    file_id integer,
    file_row integer,
    case_id text,            -- null: in every case
    listed text not null,
    diagnosis text,          -- null: against the case's whole reference
    is_match boolean,        -- null: left blank, which is no verdict
    grade integer,
    note text
);

-- The cases that were drawn at random for a person to judge.
create table dx_store.review_samples (judge text not null, draw integer not null, case_id text not null);

-- A panel is a source that is the mean of its members, each a source named PANEL/MEMBER.
-- kind is 'reader' (the same people may read under several panels) or 'run'.
create table dx_store.panel_members (
    source_id integer not null,
    panel text not null,
    member text not null,
    kind text not null
);

-- A text that is one diagnosis, right if any of its codes is. source_id is whose file said so.
create table dx_store.alternatives (
    source_id integer not null,
    diagnosis text not null,
    code text not null
);
