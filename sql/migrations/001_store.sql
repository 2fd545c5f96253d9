-- The store: what was typed and what was set. sql/derive works out the rest.
create schema dx_store;
create schema metrics_v1;

-- What was set ---------------------------------------------------------------

-- One row.
create table dx_store.study (
    format_version integer not null,
    revision integer not null,  -- counts writes, so a validation knows when it is out of date
    credit text not null,       -- none, ancestor, descendant or both
    max_steps integer
);
insert into dx_store.study values (0, 0, 'none', null);

create table dx_store.sources (
    source_id integer not null,  -- 1 to 10,000
    source text not null,
    role text not null,
    absent text not null,
    layout text not null,        -- a file layout, 'combined', or 'judge' (hit-rank's reference)
    has_ranks boolean not null,
    has_scores boolean not null,
    is_lower_better boolean not null,
    rule text,
    at_least integer,
    depth integer not null       -- 0 if loaded; a combined source is deeper than its members
);

create table dx_store.members (source_id integer not null, member_id integer not null);

-- kind is 'columns' or 'only'. A source assesses what every kind that it has names.
create table dx_store.scopes (
    source_id integer not null,
    kind text not null,
    diagnosis text not null
);

-- A null diagnosis stands for the whole source.
create table dx_store.cutoffs (
    source_id integer not null,
    diagnosis text,
    threshold double,
    top integer
);

-- What was typed -------------------------------------------------------------

create table dx_store.files (
    file_id integer not null,
    kind text not null,          -- entries, cases, vocabulary, aliases, parents or verdicts
    file text not null,
    sha256 text not null,
    n_rows bigint not null,
    n_filtered bigint not null,  -- rows that --where left out
    n_by_order bigint,           -- cases numbered by row; null if the file has ids
    options text not null,       -- JSON
    loaded_at timestamp not null
);

create table dx_store.source_files (source_id integer not null, file_id integer not null);

create table dx_store.typed_entries (
    source_id integer not null,
    file_id integer,
    file_row integer,
    case_id text not null,
    diagnosis text,              -- null: an empty list
    rank integer,
    score double,                -- negated where lower is better
    verdict boolean,
    is_covered boolean not null  -- false: named, but with a blank label or score
);

-- A null attribute only names the case. number holds a date as days since 1970.
create table dx_store.attributes (
    file_id integer,
    file_row integer,
    case_id text not null,
    attribute text,
    value text,
    kind text,                   -- text, number, date or unclear date
    number double
);

create table dx_store.vocabulary (
    file_id integer,
    file_row integer,
    code text not null,
    label text,
    diagnosis_group text,
    is_cannot_miss boolean
);

create table dx_store.aliases (
    file_id integer,
    file_row integer,
    alias text not null,
    code text not null
);

create table dx_store.parents (
    file_id integer,
    file_row integer,
    code text not null,
    parent text not null
);

-- A null diagnosis rules on the listed text against the case's whole reference.
create table dx_store.verdicts (
    file_id integer,
    file_row integer,
    case_id text not null,
    listed text not null,
    diagnosis text,
    is_match boolean not null
);

-- The last validation --------------------------------------------------------

create table dx_store.checks (
    revision integer not null,
    suite text not null,
    check_name text not null,
    severity text not null,
    status text not null,
    n_faults bigint not null,
    remedy text not null
);

create table dx_store.faults (
    suite text not null,
    check_name text not null,
    source text,
    reference text,
    file text,
    file_row integer,
    value text,
    detail text
);
