"""Sizes for claims, against sums over every table through the tests that `claims` runs."""

import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import has, load, refused
from scenarios.planned_claims import reached
from scipy import stats

import dxduck
from dxduck.stats import Inference, mcnemar
from dxduck.stats.decisions.claims import Limit
from dxduck.stats.planning.claims import RateMargin

SENSITIVE, SPECIFIC = "sensitivity('a') > 0.6", "specificity('a') > 0.7"
RATES = {"sensitivity": 0.9, "specificity": 0.95, "prevalence": 0.4}


def goal_power(n, rate, goal):
    hits = np.arange(n + 1)
    return stats.binom.pmf(hits, n, rate) @ (stats.binom.sf(hits - 1, n, goal) < 0.025)


@pytest.mark.quick
def test_a_goal_is_sized_past_the_last_saw_tooth():
    [row] = dxduck.plan(claim="top3('a') > 0.8", proportion=0.9).to_dict("records")
    is_short = [goal_power(n, 0.9, 0.8) < 0.8 for n in range(400)]
    assert is_short.index(False) < row["n_cases"] == np.flatnonzero(is_short)[-1] + 1
    # (1.96 √(.8 * .2) + .8416 √(.9 * .1))² / .1² = 107.4
    has(row, n_by_formula=108, method="exact binomial", is_lower_bound=False)
    assert row["chance"] == pytest.approx(goal_power(row["n_cases"], 0.9, 0.8))
    has(dxduck.plan(claim="top3('a') < 0.2", proportion=0.1).iloc[0], n_cases=row["n_cases"])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("lead", "discordant", "limit"),
    [
        (0, 0.2, Limit(-0.2, is_floor=True)),
        (0.3, 0.3, Limit(0, is_floor=True)),
        (-0.05, 0.15, Limit(0.15, is_floor=False)),
        (0.6, 1, Limit(0.1, is_floor=True)),
    ],
)
def test_a_margins_chance_equals_a_sum_over_every_table(lead, discordant, limit):
    n, expected = 24, 0
    cells = [(discordant + lead) / 2, (discordant - lead) / 2, 1 - discordant]
    for wins, losses in product(range(n + 1), repeat=2):
        if wins + losses <= n:
            counts = [wins, losses, n - wins - losses]
            test = mcnemar(np.repeat([1, 0, 1], counts), np.repeat([0, 1, 1], counts))
            if limit.clearance(test.ci_low if limit.is_floor else test.ci_high) > 0:
                expected += stats.multinomial.pmf(counts, n, cells)
    aim = {"inference": Inference(), "power": 0.8, "truth": lead, "limit": limit}
    design = RateMargin(rate=0.8, discordant=discordant, share=1, **aim)
    assert design.chance(n) == pytest.approx(expected, abs=1e-7)


@pytest.mark.quick
def test_sensitivity_and_specificity_share_the_number_of_positive_cases():
    def both(n):
        return sum(
            stats.binom.pmf(ill, n, 0.4)
            * goal_power(ill, 0.9, 0.6)
            * goal_power(n - ill, 0.95, 0.7)
            for ill in range(n + 1)
        )

    rows = dxduck.plan(claim=[SENSITIVE, SPECIFIC], **RATES)
    [n] = rows["n_cases"].unique()
    assert both(n - 1) < 0.8 <= both(n) == pytest.approx(rows["chance_of_all"][0], abs=1e-7)
    assert not rows["is_lower_bound"].any()


@pytest.mark.quick
def test_an_unknown_dependence_gets_a_bound_and_the_output_says_so(cli):
    command = (
        f'plan --claim "{SENSITIVE}" --claim "accuracy(a) > 0.7" '
        "--sensitivity 0.9 --prevalence 0.4 --proportion 0.9"
    )
    first, second = cli.rows(command)
    has(first, chance_of_all=first["chance"] + second["chance"] - 1, is_lower_bound=True)
    assert "however they depend on each other" in " ".join(cli.run(command).stdout.split())


def test_the_lead_is_of_the_first_source_named_and_superiority_has_connors_formula():
    stated = {"proportion": 0.7, "difference": 0.1, "discordant": 0.25}
    rows = dxduck.plan(claim=["top1(a) > top1(b)", "top1(b) < top1(a)"], **stated)
    has(rows.iloc[0], n_by_formula=194, expected=0.7, difference=0.1)
    has(rows.iloc[1], n_by_formula=194, expected=0.6, difference=-0.1, chance=rows["chance"][0])


@pytest.mark.parametrize(
    ("claim", "stated"),
    [
        ("auc(a) > 0.7", {"auc": 0.85, "prevalence": 0.4}),
        ("accuracy(a) > 0.6", {"proportion": 0.8, "cluster_size": 3, "icc": 0.3}),
    ],
)
def test_a_simulated_size_holds_in_studies_drawn_apart(claim, stated):
    n_cases = dxduck.plan(claim=claim, **stated)["n_cases"][0]
    assert 0.77 < reached([claim], stated, n_cases, 1000) < 0.88


@pytest.mark.quick
@pytest.mark.parametrize(
    ("claim", "stated", "message"),
    [
        ("top1(a) > 0.9", {"proportion": 0.9}, "expected value, 0.9, does not meet"),
        ("top1(a) < 0.8", {"proportion": 0.9}, "does not meet"),
        ("top1(a) > top1(b)", {"proportion": 0.9}, "expected lead, 0, .*--difference 0.1"),
        ("top1(a) < 85", {"proportion": 0.9}, "between 0 and 1"),
        (SENSITIVE, {"prevalence": 0.2}, "such as --sensitivity 0.9"),
        (SENSITIVE, {"sensitivity": 0.9}, "needs --prevalence"),
        (SENSITIVE, RATES, "--specificity cannot apply"),
        ("brier(a) < 0.1", {}, "no plan for the claim"),
        ("top1(a) > 0.5", {"proportion": 0.9, "margin": 0.1}, "--margin cannot apply"),
        ("top1(a) > 0.5", {"proportion": 0.9, "difference": 0}, "--difference cannot apply"),
        ("top1(a) > top1(b) - 0.1", {"proportion": 0.9, "discordant": 0}, "above 0"),
        ("top1(a) > top1(b) - 0.1", {"proportion": 0.9, "discordant": 0.3}, "from 0 to 0.2"),
        (["top1(a) > 0.5", "top3(a) > 0.6"], {"proportion": 0.9}, "one value each"),
        (["top1(a) > 0.5", "top1(b) > 0.5"], {"proportion": 0.9}, "one value each"),
        (["sensitivity(a, x) > 0.5", "specificity(a, y) > 0.5"], RATES, "one value each"),
    ],
)
def test_refusals(claim, stated, message):
    with refused(message):
        dxduck.plan(claim=claim, **stated)


@pytest.fixture(scope="module")
def pilot(empty_file, tmp_path_factory):
    """Of 40 ill cases A finds 32 and B 28, and they differ on 12. Both clear 57 of 60 others."""
    study = dxduck.open(shutil.copy(empty_file, tmp_path_factory.mktemp("pilot")))
    cells = {(1, 1, 1): 24, (1, 1, 0): 8, (1, 0, 1): 4, (1, 0, 0): 4, (0, 0, 0): 57, (0, 1, 1): 3}
    rows = pd.DataFrame(np.repeat(list(cells), list(cells.values()), 0), columns=["ill", "a", "b"])
    study.load(rows, layout="binary", label="ill", score=["a", "b"], case_by_order=True)
    return study


@pytest.mark.parametrize("difference", [None, 0, -0.02])
def test_a_pilot_gives_what_its_values_would_if_stated(pilot, difference):
    claims = [SPECIFIC, "sensitivity(b) < sensitivity(a) + 0.15"]
    lead = 0.1 if difference is None else difference
    stated = dxduck.plan(
        claim=claims, **RATES | {"sensitivity": 0.8}, difference=lead, discordant=0.3
    )
    columns = ["n_cases", "n_by_formula", "chance", "chance_of_all", "is_lower_bound", "difference"]
    found = pilot.plan(claim=claims, difference=difference)
    pd.testing.assert_frame_equal(found[columns], stated[columns])


def test_a_pilot_with_no_discordant_case_gains_some(pilot):
    has(pilot.plan(claim="specificity(a) > specificity(b) - 0.1").iloc[0], discordant=4 / 64)


@pytest.mark.parametrize(
    ("claim", "options", "message"),
    [
        ("sensitivity(b) > 0.75", {}, "expected value, 0.7, does not meet"),
        ("f1(a) > 0.5", {}, "no plan for f1"),
        ("ppv(a) > ppv(b) - 0.1", {}, "no paired plan"),
        (SENSITIVE, {"source": "a"}, "--source cannot apply"),
        (SENSITIVE, {"sensitivity": 0.9}, "the pilot study gives"),
    ],
)
def test_a_pilots_refusals(pilot, claim, options, message):
    with refused(message):
        pilot.plan(claim=claim, **options)


def test_a_pilot_of_lists_gives_each_rank_and_diagnosis_its_own_value(study):
    truth = {case: ["gout" if case < 20 else "flu"] for case in range(50)}
    lists = {case: ["flu", "gout"] if case % 10 else ["mumps"] for case in truth}
    claims = ["top1(a) > 0.4", "top2(a) > 0.8", "sensitivity(a, gout) > 0.7"]
    ranked = [(case, name, rank) for case in lists for rank, name in enumerate(lists[case], 1)]
    load(study, truth).load(
        pd.DataFrame(ranked, columns=["case_id", "diagnosis", "rank"]), source="a"
    )
    rows = study.plan(claim=claims)
    assert list(rows["expected"]) == pytest.approx([27 / 50, 45 / 50, 18 / 20])
    assert rows["is_lower_bound"].all()
    with refused("no plan for sensitivity"):
        study.plan(claim="sensitivity(a) > 0.5")
