"""The infinitesimal jackknife of large studies' areas, against their values under weights."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scenarios.lists import Lists, Source

from dxduck.metrics import registry
from dxduck.metrics.metric import Level
from dxduck.stats import Inference
from dxduck.stats.estimators import estimator
from dxduck.stats.measures.answers import Answers
from dxduck.stats.measures.entries import Entries
from dxduck.stats.variance import resampling

AREAS = ["auc", "listed_average_precision", "macro_auc", "macro_average_precision"]


def area(name, answers):
    return estimator(registry.require(name, Level.SOURCE), answers)


@given(st.integers(0, 10_000), st.sampled_from([1, 5]), st.sampled_from([3, 1000]))
def test_a_gradient_is_the_limit_of_finite_differences(seed, n_diagnoses, n_levels):
    random, n = np.random.default_rng(seed), 12
    case, diagnosis = np.nonzero(random.random((n, n_diagnoses)) < random.random(n_diagnoses))
    is_reference = random.random(len(case)) < random.random()
    level = random.integers(n_levels, size=len(case)) / 1
    level[is_reference & (random.random(len(case)) < 0.3)] = np.nan
    entries = Entries(n, n_diagnoses, case, diagnosis, level, is_reference, is_reference)
    assume(len(entries.sweep.positions) and entries.sweep.positives.max() < n)
    answers, step = Answers.of(entries), 1e-5 * np.eye(n)
    for name, found in zip(AREAS, answers.pooled_gradients + answers.macro_gradients, strict=True):
        own = area(name, answers)
        assert found.by_case == approx((own.at(2 + step) - own.at(2 - step)) / 1e-5, abs=1e-8), name
        assert found.value == approx(own.value, abs=1e-12), name


@pytest.mark.parametrize("cluster_size", [1, 2])
@pytest.mark.parametrize("name", AREAS)
def test_a_large_study_agrees_with_resampling(monkeypatch, name, cluster_size):
    lists = Lists(Source(0.4, 2), Source(0.1, 2), n_diagnoses=8, cluster_size=cluster_size)
    a, b = (area(name, each) for each in lists(np.random.default_rng(0), 5000))
    inference = Inference(resamples=400)
    drawn, (low, high) = a.test(b, "bootstrap", inference), a.interval(inference)
    monkeypatch.setattr(resampling, "_LARGE_SIZE", 0)
    found = a.test(b, "bootstrap", inference)
    assert (drawn.method, found.method) == ("bootstrap", "infinitesimal-jackknife")
    assert found.difference == approx(drawn.difference)
    assert found.statistic == approx(drawn.statistic, rel=0.1)
    assert a.interval(inference) == approx((low, high), abs=(high - low) / 15)
    assert a.test(a, "bootstrap", inference).p_value == 1


def test_a_rare_diagnosis_keeps_the_macro_means_to_groups(monkeypatch):
    monkeypatch.setattr(resampling, "_LARGE_SIZE", 0)
    sides = Lists()(np.random.default_rng(0), 2500)
    tests = [area(n, sides[0]).test(area(n, sides[1]), "bootstrap", Inference()) for n in AREAS]
    assert [each.method for each in tests] == 2 * ["infinitesimal-jackknife"] + 2 * ["jackknife"]
