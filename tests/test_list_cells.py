import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dxduck.read.cells.list_cells import parse_list, separators_in

any_names = st.lists(st.text(min_size=1).map(str.strip).filter(bool), max_size=6)
words = st.from_regex(
    r"[A-Za-zé][a-z0-9.'-]{0,6}[a-z]( [a-z]{1,4})?( \(type [12], late\))?", fullmatch=True
)
plain_names = st.lists(words, min_size=1, max_size=12)


def names(cell, separator=None):
    return [item.name for item in parse_list(cell, separator)]


@given(any_names, st.sampled_from([json.dumps, repr]))
def test_json_and_python_lists_round_trip(listed, write):
    assert names(write(listed)) == listed


@given(
    st.lists(st.tuples(words, st.floats(allow_nan=False)), min_size=1),
    st.sampled_from([json.dumps, repr]),
)
def test_pairs_keep_their_scores(pairs, write):
    assert [(item.name, float(item.score)) for item in parse_list(write(pairs), None)] == pairs


@given(plain_names, st.sampled_from([";", "; ", " | ", ", ", "\n"]))
def test_separated_lists_round_trip(listed, joint):
    assert names(joint.join(listed), joint.strip(" ")) == listed


@given(
    plain_names,
    st.sampled_from(["{}. ", "{}) ", "({}) "]),
    st.sampled_from(["\n", "\n\n", " ", "; "]),
)
def test_numbered_lists_round_trip(listed, marker, joint):
    assert names(joint.join(marker.format(n) + name for n, name in enumerate(listed, 1))) == listed


@given(st.text(alphabet="[](){}'\",;:.-1 2\nab\\"), st.sampled_from([None, ",", ";"]))
def test_any_cell_is_parsed_or_refused(cell, separator):
    with suppress(ValueError):
        assert all(name and name == name.strip() for name in names(cell, separator))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("250.10; 038.9", ["250.10", "038.9"]),
        ("[250.10, 0389]", ["250.10", "0389"]),
        ("['A', 250.10]", ["A", "250.10"]),
        ("[D]Chest pain; B", ["[D]Chest pain", "B"]),
        ("Most likely:\n1. A\n2. B", ["A", "B"]),
        ("1) Diabetes (type 2) late 2) B", ["Diabetes (type 2) late", "B"]),
        ('[{"Name": "A", "probability": 0.5}]', ["A"]),
        ("1. Diabetes type 2. 2. CKD stage 4. 3. B", ["Diabetes type 2", "CKD stage 4", "B"]),
        ("1. A 2. CKD stage 4.", ["A", "CKD stage 4"]),
        ("[]", []),
    ],
)
def test_cells(cell, expected):
    assert names(cell, ";") == expected


def test_an_objects_own_rank_stands():
    cell = '[{"name": "A", "rank": 2}, {"name": "B", "Rank": 1.0}]'
    assert [item.rank for item in parse_list(cell, None)] == [2, 1]


def test_a_blank_item_leaves_a_gap():
    assert [item.rank for item in parse_list("A;;B;", ";")] == [1, 3]


@pytest.mark.parametrize(
    "cell",
    ["['A' 'B', 'C']", "1. A\nsome prose\n2. B", "1. A\n3. B", "1. A 3. B", "[[['A']]]"],
)
def test_unclear_cells_are_refused(cell):
    with pytest.raises(ValueError, match=r"\w"):
        parse_list(cell, None)


def test_commas_separate_only_where_nothing_else_does():
    assert separators_in(["Diabetes, type 2", "A; B"]) == [";"]
    assert separators_in(["A, B", "['x; y']"]) == [","]
