-- The store: what was typed, what was set, and what sql/derive works out from them.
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

-- What is derived ------------------------------------------------------------

-- Sources whose derived rows are out of date. Empty between writes.
create table dx_store.pending (source_id integer not null);

create table dx_store.source_spellings (
    source_id integer not null,
    spelling text not null,
    n_rows bigint not null
);

-- Spellings that differ only in Unicode form, case or spaces share a term.
create table dx_store.spellings (
    spelling text not null,
    tidy text not null,
    term text not null,
    term_id integer not null
);

-- A diagnosis is the term that a spelling's aliases end in.
create table dx_store.codings (
    spelling text not null,
    term_id integer not null,
    diagnosis_id integer not null
);

create table dx_store.relatives (
    listed_id integer not null,
    diagnosis_id integer not null,
    relation text not null,
    steps integer not null
);

create table dx_store.diagnoses (
    diagnosis_id integer not null,
    diagnosis text not null,
    label text,
    diagnosis_group text,
    is_cannot_miss boolean not null
);

create table dx_store.cases (case_key integer not null, case_id text not null);

create table dx_store.source_states (
    source_id integer not null,
    has_usual boolean not null,
    is_scoped boolean not null,
    has_probabilities boolean not null,
    has_verdicts boolean not null
);

create table dx_store.assessed (source_id integer not null, diagnosis_id integer not null);

create table dx_store.coverage (
    source_id integer not null,
    case_key integer not null,
    is_named boolean not null,
    is_covered boolean not null
);

create table dx_store.combined_entries (
    source_id integer not null,
    case_key integer not null,
    term_id integer not null,
    diagnosis_id integer not null,
    score double,
    verdict boolean
);

create table dx_store.credits (
    list_id integer not null,
    case_key integer not null,
    term_id integer not null,
    diagnosis_id integer not null,
    matched_by text,
    is_ambiguous boolean not null
);

-- A source's own lists have list_id = source_id. Where credit recodes them for one
-- reference, that copy has list_id = pair_id.
create table dx_store.entries (
    list_id integer not null,
    case_key integer not null,
    diagnosis_id integer not null,
    term_id integer not null,
    rank integer,
    score double,
    is_usual boolean not null,
    verdict boolean,
    matched_by text
);

create table dx_store.pair_cases (pair_id integer not null, case_key integer not null);

create table dx_store.judged (
    pair_id integer not null,
    case_key integer not null,
    diagnosis_id integer not null,
    rank integer,
    score double,
    is_listed boolean not null,
    is_usual boolean not null,
    is_reference boolean not null,
    is_primary boolean,
    matched_by text
);

create table dx_store.pairs (
    pair_id integer not null,
    source_id integer not null,
    reference_id integer not null,
    source text not null,
    reference text not null,
    has_lists boolean not null,  -- false for hit-rank
    has_usual boolean not null,
    has_ranks boolean not null,  -- given, or following the score
    has_scores boolean not null,
    has_probabilities boolean not null,
    is_scoped boolean not null,
    n_cases bigint not null,
    n_unscored bigint not null,
    n_out_of_scope bigint not null,
    n_unanswered bigint not null,  -- scored cases that the source does not name
    n_ambiguous bigint not null  -- credited texts that fit several reference diagnoses
);
