-- The tables that the other files here fill. When any of those files changes, these are made
-- anew and filled again; only cases and spellings stay, so that their ids last.

-- Sources whose derived rows are out of date. Empty between writes.
create or replace table dx_store.pending (source_id integer not null);

create or replace table dx_store.source_spellings (
    source_id integer not null,
    spelling text not null,
    n_rows bigint not null,
    n_verdicts bigint not null,
    lowest_score double,
    highest_score double
);

-- Spellings that differ only in Unicode form, case or spaces share a term.
create table if not exists dx_store.spellings (
    spelling text not null,
    tidy text not null,
    term text not null,
    term_id integer not null
);

-- A diagnosis is the term that a spelling's aliases end in.
create or replace table dx_store.codings (
    spelling text not null,
    term_id integer not null,
    diagnosis_id integer not null
);

create or replace table dx_store.relatives (
    listed_id integer not null,
    diagnosis_id integer not null,
    relation text not null,
    steps integer not null
);

-- A code that a judge ruled wrong is a diagnosis apart, which stands for that code in a scope.
-- Any other diagnosis stands for itself.
create or replace table dx_store.diagnoses (
    diagnosis_id integer not null,
    stands_for_id integer not null,
    diagnosis text not null,
    label text,
    diagnosis_group text,
    is_cannot_miss boolean not null
);

create table if not exists dx_store.cases (case_key integer not null, case_id text not null);

create or replace table dx_store.source_states (
    source_id integer not null,
    has_usual boolean not null,
    is_scoped boolean not null,
    has_probabilities boolean not null,
    has_verdicts boolean not null
);

create or replace table dx_store.assessed (source_id integer not null, diagnosis_id integer not null);

create or replace table dx_store.coverage (
    source_id integer not null,
    case_key integer not null,
    is_named boolean not null,
    is_covered boolean not null
);

-- The uncovered cases whose result was neither positive nor negative.
create or replace table dx_store.indeterminates (source_id integer not null, case_key integer not null);

-- Diagnoses of a case that share a meaning_id are one. Any other diagnosis stands alone.
-- Of those that a combined source's members list, it keeps the one with the lowest preference.
create or replace table dx_store.meanings (
    case_key integer not null,
    diagnosis_id integer not null,
    meaning_id integer not null,
    preference integer not null
);

create or replace table dx_store.combined_entries (
    source_id integer not null,
    case_key integer not null,
    term_id integer not null,
    diagnosis_id integer not null,
    score double,
    verdict boolean
);

create or replace table dx_store.answer_items (pair_id integer not null, case_key integer not null, item text);

-- is_first: no earlier judge has ruled on the whole answer. is_read: a text was read at that rank.
create or replace table dx_store.answer_opinions (
    pair_id integer not null,
    case_key integer not null,
    judge text not null,
    place integer not null,
    rank integer not null,
    grade integer,
    note text,
    is_first boolean not null,
    is_read boolean not null
);

-- is_named: the ruling names the reference diagnosis. is_first: no earlier judge has ruled on it.
create or replace table dx_store.opinions (
    pair_id integer not null,
    case_key integer not null,
    term_id integer not null,
    diagnosis_id integer not null,
    judge text not null,
    place integer not null,
    is_match boolean not null,
    grade integer,
    note text,
    is_named boolean not null,
    is_first boolean not null
);

-- diagnosis_id is the one that the text counts as. The judge is null for a match by code alone.
create or replace table dx_store.decisions (
    pair_id integer not null,
    case_key integer not null,
    term_id integer not null,
    diagnosis_id integer not null,
    judge text,
    is_match boolean not null,
    is_exact boolean not null,
    grade integer,
    is_leading boolean not null
);

create or replace table dx_store.credits (
    list_id integer not null,
    case_key integer not null,
    term_id integer not null,
    diagnosis_id integer not null,
    stands_for_id integer not null,
    matched_by text,
    is_ambiguous boolean not null
);

-- A source's own lists have list_id = source_id. Where credit recodes them for one
-- reference, that copy has list_id = pair_id.
create or replace table dx_store.entries (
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

create or replace table dx_store.pair_ids (
    pair_id integer not null,
    source_id integer not null,
    reference_id integer not null
);

-- The pairs of the pending sources. Empty between writes.
create or replace table dx_store.due_pairs (
    pair_id integer not null,
    source_id integer not null,
    reference_id integer not null,
    base_pair_id integer,
    list_id integer not null,
    absent text not null,
    is_credited boolean not null,
    is_source_scoped boolean not null,
    is_reference_scoped boolean not null,
    is_scoped boolean not null
);

-- kind is 'unscored', 'unanswered', 'out of scope' or 'ambiguous'; pairs has their sums.
create or replace table dx_store.caveats (
    pair_id integer not null,
    case_key integer not null,
    kind text not null,
    n bigint not null
);

create or replace table dx_store.pair_cases (pair_id integer not null, case_key integer not null);

create or replace table dx_store.judged (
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

-- Empty unless a judge has given a grade. is_bound: an entry with no grade might have beaten it.
create or replace table dx_store.case_grades (
    pair_id integer not null,
    case_key integer not null,
    best_grade integer not null,
    is_bound boolean not null
);

create or replace table dx_store.pairs (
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
    has_positions boolean not null,  -- has_ranks, or one diagnosis per case, which has rank 1
    n_cases bigint not null,
    n_unscored bigint not null,
    n_out_of_scope bigint not null,
    n_unanswered bigint not null,  -- scored cases that the source does not name
    n_ambiguous bigint not null  -- credited texts that fit several reference diagnoses
);
