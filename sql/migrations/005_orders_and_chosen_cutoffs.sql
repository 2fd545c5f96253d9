-- The order that a vocabulary gives its codes, such as the grades of a disease, from the lowest.
create table dx_store.class_orders (
    file_id integer,
    file_row integer,
    code text not null,
    class_order double not null
);

-- A cut-off that `threshold --apply` chose, with a row for each rate that it flatters. It counts
-- only while the table cutoffs has the same bounds. A null diagnosis stands for the whole source.
create table dx_store.chosen_cutoffs (
    source_id integer not null,
    choice integer not null,
    diagnosis text,
    threshold double,
    top integer,
    goal text not null,
    metric text not null,
    apparent double,        -- on the cases that chose it
    cross_validated double,
    reference_id integer,   -- that those two rates are against; never a cohort
    checksum text           -- of the results and weights that gave them
);

-- The cases on which each was chosen.
create table dx_store.chosen_cases (choice integer not null, case_id text not null);

-- Sources that share no case are different arms, and a stated prevalence holds within each.
alter table dx_store.design_cases add column arm integer default 0;
