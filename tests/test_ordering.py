"""Labels that hold numbers come in the order of those numbers."""

import pandas as pd
import pytest
from helpers import classifier

from dxduck.common.ordering import natural_key

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "labels",
    [
        ["<5", "5-9", "10-14", "≥15", "unknown"],
        ["under 18", "18 to 64", "65", "over 65"],
        ["-2", "0.5", "0.75", "10"],
        ["site 2", "site 10", "ward"],
    ],
)
def test_labels_sort_by_their_numbers(labels):
    assert sorted([*labels[1:], labels[0]], key=natural_key) == labels


def test_subgroups_come_in_that_order(study):
    ages = ["<5", "5-9", "10-14", "15+"]
    classifier(study, [1, 0] * 4, model=[0.9, 0.1] * 4)
    study.cases(pd.DataFrame({"case": range(1, 9), "age": [age for age in ages for _ in "ab"]}))
    assert list(study.summary(by="age")["group"].unique()) == ages
