"""Sample sizes, against published formulas, brute force and simulated studies."""

import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest
from helpers import has, load, records, refused
from scenarios.planning import Planned
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import dxduck
from dxduck.stats import Inference, mcnemar
from dxduck.stats.planning import sizing
from dxduck.stats.planning.populations import Clusters, Population

AIM = {"inference": Inference(), "power": 0.8}


@pytest.mark.quick
def test_buderers_692_falls_short_and_the_output_says_so(cli):
    command = "plan --sensitivity 0.9 --specificity 0.85 --prevalence 0.2 --margin 0.05"
    sensitivity, specificity = cli.rows(command)
    has(sensitivity, n_by_formula=692, formula="Buderer", n_cases=825)
    has(specificity, n_by_formula=245)  # 1.96² * .85 * .15 / .05² / .8
    assert "692 cases give a chance of 49%, not 80%. Use 825." in cli.run(command).stdout


def test_connors_formula_and_kishs_design_effect():
    # (1.96 √.25 + .8416 √(.25 - .01))² / .01 = 193.8
    has(dxduck.plan(proportion=0.7, difference=0.1, discordant=0.25).iloc[0], n_by_formula=194)
    clusters = Clusters.of_mean_size(4, 0.3)
    design = sizing.RateWidth(rate=0.5, share=1, margin=0.05, clusters=clusters, **AIM)
    assert design.textbook_cases == 730  # 384.15 * (1 + 3 * .3)


@pytest.mark.parametrize(
    ("rate", "share", "margin"), [(0.9, 0.4, 0.15), (0.3, 1, 0.14), (0.5, 1, 0.3)]
)
def test_the_chance_of_a_width_equals_a_sum_over_every_table(rate, share, margin):
    expected = 0
    for n in range(1, 41):
        low, high = proportion_confint(np.arange(n + 1), n, method="wilson")
        chances = stats.binom.pmf(np.arange(n + 1), n, rate)
        expected += stats.binom.pmf(n, 40, share) * chances @ (high - low <= 2 * margin)
    design = sizing.RateWidth(rate=rate, share=share, margin=margin, **AIM)
    assert design.chance(40) == pytest.approx(expected, abs=1e-7)


def test_the_power_equals_a_sum_over_every_table():
    n, expected = 16, 0
    for wins in range(n + 1):
        for losses in range(min(wins, n + 1 - wins)):
            counts = [wins, losses, n - wins - losses]
            if mcnemar(np.repeat([1, 0, 1], counts), np.repeat([0, 1, 1], counts)).p_value < 0.05:
                expected += stats.multinomial.pmf(counts, n, [0.5, 0.1, 0.4])
    design = sizing.RatePower(difference=0.4, discordant=0.6, share=1, **AIM)
    assert design.chance(n) == pytest.approx(expected, abs=1e-7)


def test_simulated_clusters_have_the_stated_design_effect():
    population, clusters = Population.of_outcomes({(1,): 0.5, (0,): 0.5}, 1), Clusters((2, 6), 0.4)
    studies = population.draw(np.random.default_rng(0), 2000, 200, clusters)
    variance = np.var([population.rows[cases].mean() for cases, _ in studies])
    assert clusters.design_effect == pytest.approx(1 + (40 / 8 - 1) * 0.4)
    assert variance / (0.25 / 200) == pytest.approx(clusters.design_effect, rel=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"sensitivity": 0.9, "prevalence": 0.2, "margin": 0.05},
        {"proportion": 0.7, "difference": 0.2, "discordant": 0.3},
        {"auc": 0.8, "prevalence": 0.3, "margin": 0.1},
    ],
)
def test_a_study_of_the_planned_size_reaches_its_goal(options):
    planned = Planned.of(options)
    assert 0.75 < planned.reached(planned.row["n_cases"], 300) < 0.92


@pytest.fixture(scope="module")
def pilot(empty_file, tmp_path_factory):
    """Of 40 ill cases A finds 32 and B 28, and they differ on 12. Cases come in equal pairs."""
    study = dxduck.open(shutil.copy(empty_file, tmp_path_factory.mktemp("pilot")))
    cells = (
        [(1, 1, 1)] * 24 + [(1, 1, 0)] * 8 + [(1, 0, 1)] * 4 + [(1, 0, 0)] * 4 + [(0, 0, 0)] * 60
    )
    rows = pd.DataFrame(cells, columns=["ill", "a", "b"]).rename_axis("case").reset_index()
    study.load(rows, layout="binary", label="ill", score=["a", "b"])
    study.cases(rows[["case"]].assign(pair=rows["case"] // 2))
    return study


def test_a_pilot_gives_what_its_values_would_if_stated(pilot):
    sizes = ["n_cases", "n_by_formula", "chance"]
    width = pilot.plan(source="a", metric="sensitivity", margin=0.05)
    has(width.iloc[0], **dxduck.plan(sensitivity=0.8, prevalence=0.4, margin=0.05).iloc[0][sizes])
    power = pilot.plan(metric="sensitivity", prevalence=0.1)
    stated = dxduck.plan(sensitivity=0.8, prevalence=0.1, difference=0.1, discordant=0.3)
    has(power.iloc[0], against="b", difference=0.1, **stated.iloc[0][sizes])
    has(
        pilot.plan(source="a", metric="sensitivity", margin=0.1, where="pair < 30").iloc[0],
        prevalence=2 / 3,
    )


def test_a_pilots_clusters_and_a_perfect_rate(pilot, said):
    twice = pilot.plan(source="a", metric="sensitivity", margin=0.2, cluster="pair").iloc[0]
    has(twice, design_effect=2, n_by_formula=77)  # 1.96² * .16 / .2² / .4 * 2
    has(pilot.plan(source="a", metric="specificity", margin=0.05).iloc[0], expected=62 / 64)
    assert "two hits and two misses are added" in said()


def test_a_pilot_of_lists_plans_for_top_k_in_a_snapshot_too(study, tmp_path, said):
    truth = dict.fromkeys(range(20), "A")
    load(study, truth, a={n: "A" if n < 15 else "B" for n in truth}, unranked={0: "A B"})
    study.publish(tmp_path / "s", parquet=True, plan=0.1, resamples=100)
    [row] = records(duckdb.read_parquet(str(tmp_path / "s/plans.parquet")).df())
    has(row, source="a", reference="truth", metric="top1", expected=0.75, n_by_formula=73)
    assert "No plan for 'unranked'" in said()
    with refused("no plan for comprehensiveness"):
        study.plan(source="a", margin=0.1, metric="comprehensiveness")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--sensitivity 0.9 --margin 0.05", "needs --prevalence"),
        ("--proportion 90 --margin 0.05", "write 5% as 0.05"),
        ("--proportion nan --margin 0.05", "between 0 and 1"),
        ("--proportion 0.9", "Give --margin"),
        ("--margin 0.1", "Say what you expect"),
        ("--proportion 0.9 --difference 0.1 --discordant 0.5", "from 0.1 to 0.3"),
        ("--proportion 0.9 --margin 0.1 --icc 0.1", "both --cluster-size"),
        ("--proportion 0.9 --margin 0.1 --cluster site", "no pilot study"),
        ("--proportion 0.5 --margin 0.00001", "over 10,000,000 cases"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(cli, flags, message):
    assert message in cli.error(f"plan {flags}")
