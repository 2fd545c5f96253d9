"""Lists as programs and models write them are read, or refused; never split anyway."""

import numpy as np
import pandas as pd
import pytest
from helpers import has, load, one, refused
from test_reading import staged

from dxduck.read.cells.list_cells import parse_list, separators_in

NAMES = ["asthma", "diabetes, type 2"]


def read(cell):
    return parse_list(cell, next(iter(separators_in([cell])), None))


def cells(*texts):
    return pd.DataFrame({"case_id": [f"c{n + 1}" for n in range(len(texts))], "diagnosis": texts})


@pytest.mark.parametrize(
    "cell",
    [
        str(np.array(NAMES)),
        np.array2string(np.array(NAMES), max_line_width=10),
        repr(np.array(NAMES)),
        repr(np.array(NAMES, dtype=object)),
        repr(list(np.array(NAMES))),
        repr(pd.Index(NAMES)),
        repr(tuple(NAMES)),
        repr(dict.fromkeys(NAMES).keys()),
        repr([(name, np.float64(0.5)) for name in NAMES]),
        repr([*NAMES, np.nan]),
        'c("asthma", "diabetes, type 2")',
        'c("asthma", "diabetes, type 2", NA\n)',
        'list("asthma", "diabetes, type 2")',
        'list(c("asthma", "diabetes, type 2"))',
        'list(list(name = "asthma", score = 0.5), list(name = "diabetes, type 2", score = 0.1))',
        '{asthma,"diabetes, type 2",NULL}',
        '{"asthma","diabetes, type 2"}',
        '"asthma", "diabetes, type 2"',
        '```json\n["asthma", "diabetes, type 2"]\n```',
        "```\n1. asthma\n2. diabetes, type 2\n```",
        "1. **asthma**\n2. *diabetes, type 2*",
        "**Differential:**\n**1. asthma**\n**2. diabetes, type 2**",
        "- `asthma`.\n- diabetes, type 2.",
        "1. asthma\\n2. diabetes, type 2",
        "asthma_x000D_\ndiabetes, type 2",
        "“asthma”; and “diabetes, type 2”",
    ],
)
def test_each_form_gives_the_ranked_names(cell):
    assert [item[:2] for item in read(cell)] == list(enumerate(NAMES, 1))


@pytest.mark.parametrize("cell", ["character(0)", "list()", "set()", "{}", repr(np.array([]))])
def test_empty_lists(cell):
    assert read(cell) == []


@pytest.mark.parametrize("cell", ["{'a', 'b'}", "frozenset({'a', 'b'})", "c(a = 0.1, b = 0.9)"])
def test_sets_and_scores_by_name_have_no_ranks(cell):
    assert [item[:2] for item in read(cell)] == [(None, "a"), (None, "b")]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("[250.10  38.9 ]", ["250.10", "38.9"]),
        ("[038.9]", ["038.9"]),
        ("c(250.10, 401)", ["250.10", "401"]),
        ("1. Candida spp.\n2. C. diff.\n3. H333.\n4. H3...", "Candida spp.|C. diff.|H333.|H3..."),
        ("G01*; HLA-B*27 disease; Fracture(s)", "G01*|HLA-B*27 disease|Fracture(s)"),
        ("pneumonia (viral; bacterial); gout", "pneumonia (viral; bacterial)|gout"),
        ("A. fib; B. cereus infection", "A. fib|B. cereus infection"),
    ],
)
def test_what_belongs_to_a_name_stays(cell, names):
    expected = names.split("|") if isinstance(names, str) else names
    assert [item.name for item in read(cell)] == expected


@pytest.mark.parametrize(
    "cell",
    [
        str(np.array(["a"] * 2000)),
        repr(np.array(["a"] * 2000)),
        str(pd.Series(NAMES)),
        "[asthma, COPD, pneumo...",
        "[asthma, COPD, ...]",
        "asthma; COPD; …",
        "['asthma', 0.9]",
        "(asthma, COPD)",
        'c("asthma", "CO',
        '[1] "asthma" "COPD"',
        'structure(1:2, levels = c("a", "b"), class = "factor")',
        "<chr [2]>",
        "WrappedArray(asthma, COPD)",
        "ARRAY['asthma', 'COPD']",
        "{asthma=0.9,COPD=0.1}",
        "{Asthma, susceptibility to}",
        '{"asthma";"COPD"}',
        '{"diagnosis": null}',
        "[object Object]",
        "1, Asthma | 2, COPD",
        '"diabetes, type 2", asthma',
        "<answer>asthma, COPD</answer>",
        "<think>\n1. wheeze\n</think>\n1. asthma",
        "asthma<br>COPD",
        "\x1b[32masthma; COPD\x1b[0m",
        'Here it is:\n```json\n["asthma"]\n```',
        '```json\n["asthma", "CO',
        "The likely diagnoses are: asthma, COPD",
        "I'm sorry, I cannot say.",
        "| Diagnosis |\n| --- |\n| asthma |",
        "1. **Asthma**: wheeze\n2. **COPD**: smoker",
        "1. asthma\n   - wheeze",
        "- asthma\n  - wheeze\n- COPD",
        "a) asthma\nb) COPD",
    ],
)
def test_other_forms_are_refused(cell):
    with pytest.raises(ValueError, match=r"^(its?|a|only|\w+\(\.\.\.\)) "):
        read(cell)


def test_fences_and_emphasis_find_the_truth(study):
    load(study, {"c1": "asthma", "c2": "gout"})
    answers = cells('```json\n["asthma", "COPD"]\n```', '```json\n["gout", "cellulitis"]\n```')
    answers["marked"] = ["1. **Asthma**\n2. COPD", "1. Gout.\n2. Cellulitis."]
    study.load(answers, layout="list", diagnosis=["diagnosis", "marked"])
    for source in ("diagnosis", "marked"):
        has(one(study, "summary", f"source = '{source}'"), top1=1, fp=2)


def test_reasoning_is_refused_as_a_list_and_read_as_prose():
    answers = cells("<think>\n1. wheeze at night\n2. never smoked\n</think>\n1. asthma\n2. COPD")
    with refused("row 1: the list .* --layout prose"):
        staged(answers, layout="list")
    assert staged(answers, "rank, diagnosis", layout="prose") == [(1, "asthma"), (2, "COPD")]


def test_a_column_settles_full_stops_and_bare_names():
    def names(*texts):
        return [name for (name,) in staged(cells(*texts), "diagnosis", layout="list")]

    assert names("a; gout.", "b.") == ["a", "b", "gout"]
    assert names("a; heart fail.", "b") == ["a", "b", "heart fail."]
    assert names('c("a", "b")', "diabetes, type 2") == ["a", "b", "diabetes, type 2"]


def test_what_a_list_keeps_or_ignores_is_said(said):
    staged(cells("1. asthma (70%)\n2. COPD - she has smoked for years"), layout="list")
    assert "is read as part of 2 names" in said()
    staged(cells("a; b"), layout="list", separator="|")
    assert "no cell holds the `separator`; some hold ';'" in said()
    assert staged(cells("[('a', 0.5)]"), "score", layout="list", score="none") == [(None,)]


@pytest.mark.parametrize("cell", ["['a' 'b']", 'c("a", "b")', "{a,b}", "array(['a'])", "[]"])
def test_a_list_in_any_row_of_long_or_wide_is_refused(cell):
    rows = cells(*["gout"] * 300, cell)
    with refused("row 301, column 'diagnosis'.* --layout list"):
        staged(rows.assign(case_id="c1"))
    with refused("row 301, column 'dx2'.* --layout list"):
        staged(rows.rename(columns={"diagnosis": "dx2"}).assign(dx1="a"), layout="wide")


def test_separators_in_long_are_counted_and_brackets_of_names_pass(said):
    staged(cells("{Asthma, susceptibility to}", "[D]Cough", "a; b", "a; b").assign(case_id="c1"))
    assert "one diagnosis in 2 cells, first in row 3" in said()


def test_checkboxes_are_no_ranks():
    with refused("--layout matrix"):
        staged(pd.DataFrame({"id": [1, 2], "dx___1": [1, 0], "dx___2": [0, 1]}), layout="wide")
