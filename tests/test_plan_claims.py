"""Sizes for claims, against sums over every table through the tests that `claims` runs."""

import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import has, load, refused
from scenarios import planned_pilots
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
        ("f1(a) > 0.5", {"prevalence": 0.1}, "drawn as the pilot was"),
        ("lr_positive(a) > 20", {}, "expected value, 16, does not meet"),
        ("f1(a) > f1(b)", {"difference": 0.9}, "more than f1 has room for"),
        ("brier(a) < brier(b)", {"difference": 0.02}, "difference.* -0.1"),
        (SENSITIVE, {"readers": 5}, "the pilot has no readers"),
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
    has(study.plan(claim="mrr(a) > 0.6").iloc[0], expected=0.72, method="scaled pilot")


def test_sources_on_different_cases_are_sized_by_the_pilots_variances(study):
    tables = pd.DataFrame({"test": ["a", "b"], "tp": [80, 35], "fn": [20, 15], "fp": 5, "tn": 45})
    study.load(tables, layout="counts", source_column="test")
    [row] = study.plan(claim="sensitivity(a) > sensitivity(b)").to_dict("records")
    has(row, difference=0.1, n_in_pilot=250, formula="normal")
    variance = 0.8 * 0.2 / 99 + 0.7 * 0.3 / 49  # of the lead, on the pilot's 250 cases
    by_hand = 250 * variance * (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2 / 0.1**2
    assert row["n_by_formula"] == pytest.approx(by_hand, rel=0.03)
    assert row["n_cases"] >= row["n_by_formula"]


def readings(skills, n_cases=200):
    """Each reader is right on a share of the cases, and errs apart from the others."""
    random = np.random.default_rng(0)
    ill = np.arange(n_cases) % 2
    return pd.concat(
        pd.DataFrame({"case_id": range(n_cases), "ill": ill, "reader": f"r{number}"}).assign(
            call=np.where(random.permutation(n_cases) < skill * n_cases, ill, 1 - ill)
        )
        for number, skill in enumerate(skills)
    )


def test_readers_who_vary_need_more_readers_and_not_more_cases(study):
    rows = readings([0.7, 0.8, 0.9])
    study.load(rows, layout="binary", label="ill", score="call", reader="reader")
    with refused("3 of them cannot reach the power .* Give --readers 1[0-9] or more"):
        study.plan(claim="accuracy(call) > 0.7")
    few, many = (study.plan(claim="accuracy(call) > 0.74", readers=n).iloc[0] for n in (30, 40))
    has(many, n_readers=40, expected=0.8, formula="Hillis")
    assert many["n_cases"] < few["n_cases"]
    with refused("from 2 to 1,000"):
        study.plan(claim="accuracy(call) > 0.7", readers=1)


def test_more_readers_with_cases_of_their_own_need_as_many_cases(study):
    rows = readings([0.8] * 4, 100).assign(case_id=range(400))
    study.load(rows, layout="binary", label="ill", score="call", reader="reader")
    n_cases = study.plan(claim="accuracy(call) > 0.75", readers=40)["n_cases"].item()
    assert 0.78 < goal_power(n_cases, 0.8, 0.75) < 0.86


def test_claims_on_different_arms_share_the_size_of_the_whole_study(study):
    tables = pd.DataFrame({"test": ["a", "b"], "tp": [160, 35], "fn": [40, 15], "fp": 5, "tn": 45})
    study.load(tables, layout="counts", source_column="test")
    rows = study.plan(claim=["sensitivity(a) > 0.6", "sensitivity(b) > 0.6"])
    assert rows["n_in_pilot"].tolist() == [350, 350]
    assert 0.76 < goal_power(round(rows["n_cases"][1] * 50 / 350), 0.7, 0.6) < 0.85


def test_a_plan_under_verification_counts_its_cohorts_unverified_cases(study):
    rows = readings([0.8], 400).assign(sex=[*"ffmm"] * 100)
    rows["ill"] = rows["ill"].mask((rows["call"] == 0) & (rows.index >= 200))
    study.load(rows, layout="binary", label="ill", score="call", attribute="sex")
    study.design(verified_by="call")
    assert study.plan(claim="accuracy(call) > 0.6", where="sex = 'f'")["n_in_pilot"].item() == 200


@pytest.mark.parametrize("skills", [[0.8], [1, 1, 1]])
def test_a_pilot_with_one_reader_or_no_error_has_no_variance_to_scale(study, skills):
    study.load(readings(skills), layout="binary", label="ill", score="call", reader="reader")
    with refused("shows no variance in accuracy"):
        study.plan(claim="accuracy(call) > 0.7")


def test_weights_that_differ_need_more_cases(study):
    rows = readings([0.8], 400).assign(even=3, uneven=[1, 1, 5, 5] * 100)
    study.load(rows, layout="binary", label="ill", score="call", attribute=["even", "uneven"])
    sizes = {}
    for weight in ("even", "uneven"):
        study.design(weight=weight)
        [row] = study.plan(claim="accuracy(call) > 0.7").to_dict("records")
        sizes[weight] = row["n_by_formula"] * (row["expected"] - 0.7) ** 2
    assert sizes["even"] == pytest.approx(0.8 * 0.2 * 2.8016**2, rel=0.03)
    assert sizes["uneven"] / sizes["even"] == pytest.approx(13 / 9, rel=0.15)  # Kish's effect


def test_a_scaled_plan_reaches_its_power():
    scenario = planned_pilots.Scenario("one diagnosis", "ppv", (), 0.08, is_margin=True)
    *_, shown = planned_pilots.row(300, scenario)
    assert 75 < float(shown.rstrip("%")) < 87
