"""Rows that a qualifier takes back, and the statements of SSSOM and KGX files."""

import io
import re
import shlex

import duckdb
import pandas as pd
import pytest
from helpers import has, load, long, one, refused
from test_reading import staged

from dxduck.common.option_checks import settled
from dxduck.db.database import Database
from dxduck.options.preparing import CodeOptions
from dxduck.read.staging.code_files import stage_codes

SSSOM = "subject_id,predicate_id,predicate_modifier,object_id"
KGX = "id,subject,predicate,negated,object"
REVERSED = ["alias=subject_id", "code=object_id"]


def table(text):
    return pd.read_csv(io.StringIO("\n".join(text.split())), dtype=str)


def links(data, kind="aliases", **options):
    """The (alias, code) or (code, parent) pairs of a file, with no study to write."""
    with duckdb.connect() as connection:
        stage_codes(Database(connection), data, kind, settled(CodeOptions, options), False)
        return {row[1:] for row in connection.execute("from staged_codes").fetchall()}


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        ("gout,skos:exactMatch,,X:2 gout,skos:exactMatch,Not,X:2", []),
        ("gout,skos:broadMatch,,X:2", ["alias=object_id", "code=subject_id"]),
        ("gout,skos:exactMatch,,sssom:NoTermFound lupus,skos:exactMatch,,sssom:NoTermFound", []),
    ],
)
def test_only_the_mapping_that_holds_earns_a_match(study, rows, column):
    load(study, {1: "asthma", 2: "gout"}, a={1: "X:1", 2: "X:2"})
    study.codes(table(f"{SSSOM} asthma,skos:exactMatch,,X:1 {rows}"), kind="aliases", column=column)
    has(one(study, "summary"), sensitivity=0.5)


@pytest.mark.parametrize("column", [[], REVERSED, REVERSED[:1]])
def test_each_row_that_is_left_out_is_counted(said, column):
    rows = table(f"""{SSSOM} a,owl:equivalentClass,,X:A a,skos:exactMatch,,a b,skos:exactMatch,,X:B
        X:B,owl:equivalentClass,Not,b c,skos:closeMatch,,X:C a,skos:broadMatch,Not,X:A
        sssom:NoTermFound,skos:exactMatch,,X:D e,skos:exactMatch,,https://w3id.org/sssom/NoTermFound
    """)
    assert links(rows, column=column) == {("a", "X:A") if column else ("X:A", "a")}
    for count in (
        "1 row that another row negates left out, first row 3",
        "1 row with a negation",
        "2 rows with no term",
        "2 rows with another predicate",
        "1 row from a code to itself",
    ):
        assert count in said()


@pytest.mark.parametrize("column", [[], ["parent=object"], ["code=subject", "parent=object"]])
def test_kgx_keeps_subclasses_that_hold(column):
    rows = table(f"""{KGX} 1,a,biolink:subclass_of,False,X:A 2,a,biolink:subclass_of,,a
        3,b,biolink:subclass_of,True,X:B 4,c,biolink:subclass_of,1,X:C
        5,d,biolink:has_phenotype,,X:D
        6,b,rdfs:subClassOf,,X:B""")
    assert links(rows, "parents", column=column) == {("a", "X:A")}


def test_other_predicates_are_taken_when_asked_for():
    rows = table(
        f"{SSSOM} a,skos:broadMatch,,X:A b,skos:broadMatch,Not,X:B c,skos:narrowMatch,,X:C"
    )
    with refused("no row whose predicate is exactmatch.*--where"):
        links(rows, column=REVERSED)
    assert links(rows, column=REVERSED, where="predicate_id = 'skos:broadMatch'") == {("a", "X:A")}
    assert links(rows, "parents", column=["code=subject_id", "parent=object_id"]) == {("a", "X:A")}
    assert links(rows, "parents", column=["code=object_id", "parent=subject_id"]) == {("X:C", "c")}


def test_codes_mapped_in_both_directions_become_one(said):
    pairs = ["ab", "ba", "cb", "bc", "ac", "ca", "bd", "ec"]
    rows = table(SSSOM + "".join(f" {s},skos:exactMatch,,{o}" for s, o in pairs))
    assert links(rows) == {("b", "a"), ("c", "a"), ("d", "b"), ("a", "e")}
    assert "3 mappings in both directions" in said()


def test_a_long_metadata_block_is_skipped_and_rows_keep_their_numbers(tmp_path):
    file = tmp_path / "m.sssom.tsv"
    metadata = "#curie_map:\n" + '#  X:\t"https://example.org/, x\n' * 299
    file.write_text(metadata + f"{SSSOM}\na,skos:exactMatch,,X:1\n".replace(",", "\t"))
    assert links(file) == {("X:1", "a")}
    file.write_text(file.read_text() + "b\tskos:exactMatch\t\t\n")
    with refused("row 303"):
        links(file)


def test_an_unknown_modifier_and_a_negated_plain_link_are_refused():
    with refused("row 1, column 'predicate_modifier': 'Maybe'"):
        links(table(f"{SSSOM} a,skos:exactMatch,Maybe,A"))
    plain = table("alias,code,negated a,A,no b,B,yes")
    with refused("row 2, column 'negated'.*--where"):
        links(plain)
    assert links(plain, where="not negated") == {("a", "A")}


def test_a_link_with_a_suspect_column_is_kept(said):
    assert links(table("alias,code,review_status a,A,rejected")) == {("a", "A")}
    assert "'rejected' may take the row back" in said()


def advised_where(message):
    return shlex.split(re.search(r'--where ("(?:\\.|[^"])*")', str(message))[1])[0]


@pytest.mark.parametrize(
    ("header", "holds", "denied", "role"),
    [
        ("present", "1", ["0", "no"], "reference"),
        ("Present", "yes", ["no", "No"], "test"),
        ("excluded", None, ["true", "Y"], "reference"),
        ("Ruled out", "no", ["yes", "yes"], "test"),
        ("is_correct", "True", ["False", "0"], "reference"),
        ("true", "1", ["0", "0"], "reference"),
        ("verificationStatus", "confirmed", ["entered-in-error", "refuted"], "reference"),
        ("qualifier", None, ["NOT", "absent"], "reference"),
    ],
)
def test_a_denied_diagnosis_is_refused_with_a_remedy_that_works(header, holds, denied, role):
    rows = long({1: "asthma croup gout"}).assign(**{header: [holds, *denied]})
    with refused(f"row 2, column '{header}'.*2 such rows") as raised:
        staged(rows, role=role)
    assert staged(rows, "diagnosis", role=role, where=advised_where(raised.value)) == [("asthma",)]
    assert len(staged(rows, role=role, ignore=header)) == 3


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("case,dx,reflex_status 1,flu,absent 2,gout,present 3,gout,present", "test"),
        ("case,dx,reflex_status 1,flu,absent 1,gout,present 3,gout,present", "reference"),
        ("case,dx,excluded 1,flu,yes 1,gout,yes 3,gout,no", "reference"),  # of the patient
        ("case,dx,label 1,flu,1 1,gout,0 3,gout,1", "reference"),  # perhaps the primary diagnosis
    ],
)
def test_a_column_suspected_by_its_name_loses_no_row(said, text, role):
    rows = table(text)
    assert len(staged(rows, role=role, ignore=rows.columns[-1])) == 3
    assert "may take the row back" not in said()
    assert len(staged(rows, role=role)) == 3
    assert f"column '{rows.columns[-1]}'" in said()
    assert said().index("`ignore`") < said().index("`where`")


def test_the_advice_says_when_it_would_leave_a_healthy_case_unscored():
    rows = table("case,dx,present 1,a,1 1,b,0 2,a,0 2,b,0")
    with refused("leaves 1 case with no row, and so unscored"):
        staged(rows, role="reference")
    with refused("present") as raised:
        staged(rows)
    assert "unscored" not in str(raised.value)


def test_a_references_verdicts_are_refused_only_if_one_is_no(study, said):
    rows, options = table("case,dx,ok 1,a,yes 1,b,no"), {"role": "reference", "verdict": "ok"}
    with refused("row 2, column 'ok'.*--verdict judges a test source") as raised:
        study.load(rows, source="truth", **options)
    study.load(rows, source="truth", where=advised_where(raised.value), **options)
    assert "Ignored `verdict`" in said()
    study.load(long({1: "a b"}), source="both")
    has(one(study, "summary"), sensitivity=1, ppv=0.5)


def test_an_outcome_beside_a_guess_denies_nothing():
    rows = table("case,dx,truth,score,is_correct,present 1,a,a,.9,1,1 1,b,a,.1,0,0 2,a,b,.5,0,0")
    assert len(staged(rows)) == 3
    assert len(staged(rows.drop(columns="present"), diagnosis="truth", role="reference")) == 3


@pytest.mark.parametrize(
    ("truth", "layout"),
    [
        (table("case,dx,score 1,asthma,1 1,COPD,0 1,croup,0"), "long"),
        (table("case,dx1,dx2,score1,score2 1,asthma,COPD,0.3,0"), "wide"),
        (pd.DataFrame({"case": [1], "dx": ['{"asthma": 2, "croup": 0}']}), "list"),
    ],
)
def test_a_references_scores_of_zero_are_not_true(study, said, truth, layout):
    study.load(truth, source="truth", role="reference", layout=layout)
    study.load(long({1: "asthma COPD croup"}), source="three")
    has(one(study, "summary"), ppv=1 / 3)
    assert "so that they are not true" in said()


def test_log_probabilities_in_a_reference_stay_true(study, said):
    study.load(long({1: [("a", 0), ("b", -2)]}), source="truth", role="reference")
    assert "scores 2 diagnoses 0 or less, and they count as true" in said()


def test_repeated_runs_are_refused_and_then_averaged(study):
    load(study, {1: "asthma", 2: "gout"})
    runs = table("case,epoch,rank,dx 1,1,1,asthma 1,2,1,asthma 2,1,1,gout 2,2,1,cellulitis")
    with refused("with --run"):
        study.load(runs, source="llm")
    study.load(runs, source="llm", run="epoch")
    assert study.summary().set_index("source").loc["llm", "top1"] == 0.75
