"""A protocol's claims: goals and margins, tested one-sided."""

import numpy as np
import pandas as pd
import pytest
import scipy
from helpers import classifier, has, load, records, refused
from scenarios import claims as simulation

import dxduck
from dxduck.analysis.claim_syntax import parse_claim

# Of 40 ill cases, both tests find 30, only the new one 6, and only the old one 2.
ILL = [1] * 40 + [0] * 20
NEW = [1] * 36 + [0] * 4 + [1] * 3 + [0] * 17
OLD = [1] * 30 + [0] * 6 + [1] * 2 + [0] * 2 + [1] * 5 + [0] * 15


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    study = dxduck.open(tmp_path_factory.mktemp("claims") / "s.duckdb")
    classifier(study, ILL, new=NEW, old=OLD)
    study.cases(pd.DataFrame({"case_id": range(1, 61), "ward": np.arange(60) % 20}))
    return study


@pytest.mark.parametrize(
    ("text", "sources", "limit", "is_floor"),
    [
        ("auc('a') > 0.85", "a", 0.85, True),
        ("0.85 <= AUC(a)", "a", 0.85, True),
        ('auc("a") ≤ .85', "a", 0.85, False),
        ("-auc('a') > -0.85", "a", 0.85, False),
        ("auc('a') - auc('b') > −0.05", "ab", -0.05, True),
        ("auc('a') > auc('b') - 0.05", "ab", -0.05, True),
        ("auc('a') - (auc('b') - 5e-2) >= 0", "ab", -0.05, True),
        ("auc('b') < auc('a') + 0.05", "ba", 0.05, False),
    ],
)
def test_the_ways_to_write_a_claim(text, sources, limit, is_floor):
    claim = parse_claim(text)
    assert (claim.metric, "".join(claim.sources)) == ("auc", sources)
    assert (claim.limit.value, claim.limit.is_floor) == (pytest.approx(limit), is_floor)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "auc('a')",
        "auc('a') = 0.8",
        "auc > 0.8",
        "auc('a') > 85%",
        "auc('a') > 0,85",
        "1 > 0",
        "0.7 < auc('a') < 0.9",
        "auc('a') > 0.8 and auc('b') > 0.8",
        "auc('a') > 0.8; auc('b') > 0.8",
        "auc('a') + auc('b') > 1",
        "auc('a') / auc('b') > 1",
        "auc('a') > ppv('b')",
        "auc('a') > auc('a')",
        "auc('a', 'x') > auc('b')",
        "auc(gpt-4) > 0.8",
        "auc('a) > 0.8",
        "(" * 400 + "1" + ")" * 400,
    ],
)
def test_a_claim_that_cannot_be_read_is_shown_a_right_one(text):
    with refused(r"(?s)The claim .* Write a goal as \"sensitivity\('new'\) > 0.85\""):
        parse_claim(text)


def test_a_proportion_has_the_exact_test_and_bound(trial):
    above, below = records(trial.claims(["sensitivity('new') > 0.75", "specificity('old') < 0.9"]))
    exact = scipy.stats.binomtest(36, 40)
    has(above, estimate=0.9, bound=exact.proportion_ci().low, verdict="shown", n_missing=0)
    has(above, p_value=scipy.stats.binom.sf(35, 40, 0.75), method="exact binomial")
    has(below, bound=scipy.stats.binomtest(15, 20).proportion_ci().high, verdict="not shown")
    has(below, p_value=scipy.stats.binom.cdf(15, 20, 0.9))


def test_tangos_test_at_no_margin_is_mcnemars_on_either_side(trial):
    texts = ["sensitivity(new) > sensitivity(old)", "sensitivity(new) < sensitivity(old)"]
    z = (6 - 2) / np.sqrt(6 + 2)
    assert list(trial.claims(texts).p_value) == pytest.approx(scipy.stats.norm.sf([z, -z]))


@pytest.mark.parametrize("options", [{}, {"cluster": "ward"}, {"level": 0.9}])
def test_a_limit_at_the_bound_has_the_p_value_of_the_level(trial, options):
    sides = ["auc(new)", "f1(old)", "auc(new) - auc(old)", "ppv(new) - ppv(old)", "npv(new)"]
    bounds = trial.claims([f"{side} > 0.01" for side in sides], **options).bound
    again = [f"{side} > {bound!r}" for side, bound in zip(sides, bounds, strict=True)]
    tail = (1 - options.get("level", 0.95)) / 2
    assert list(trial.claims(again, **options).p_value) == pytest.approx([tail] * 5, abs=1e-5)


def test_all_must_be_shown_and_an_order_stops_at_the_first_that_is_not(trial, cli):
    goals = " ".join(f'"sensitivity(new) > {goal}"' for goal in (0.7, 0.85, 0.5))
    for flag, last in [("", "shown"), ("--in-order", "not tested")]:
        rows = cli.rows(f"claims {trial.path} {goals} {flag}", status=1)
        assert [row["verdict"] for row in rows] == ["shown", "not shown", last]
    assert rows[2]["p_value"] is None
    assert "not tested" in cli.run(f"claims {trial.path} {goals} --in-order", status=1).stdout
    assert "0.7634" in cli.run(f'claims {trial.path} "sensitivity(new) > 0.7"').stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensitivity('new') > 85", "between 0 and 1. A percentage is written as a fraction"),
        ("auc('new') - auc('old') > -5", "between -1 and 1"),
        ("sens('new') > 0.8", "In the claim .* no metric 'sens'. Choose from"),
        ("auc('newer') > 0.8", "'newer'"),
    ],
)
def test_a_claim_that_does_not_fit_the_study_is_refused(trial, text, message):
    with refused(message):
        trial.claims(text)


def test_the_worst_case_is_the_study_with_its_blanks_against_the_claim(study):
    new, old = (np.where(calls, 0.9, 0.1) for calls in (NEW, OLD))
    blank_new, blank_old = new.copy(), old.copy()
    blank_new[[36, 37, 40]], blank_old[37] = np.nan, np.nan
    new[[36, 37, 40]], old[37] = (0, 0, 1), 1
    classifier(study, ILL, new=blank_new, old=blank_old, new2=new, old2=old)
    texts = [
        "sensitivity(new) > 0.8",
        "sensitivity(new) - sensitivity(old) > -0.1",
        "auc(old) < auc(new) + 0.1",
        "lr_negative(new) < 0.3",
    ]
    rows = study.claims(texts)
    assert list(rows.n_missing) == [3, 4, 4, 3]
    filled = study.claims([text.replace(")", "2)") for text in texts])
    assert list(rows.worst_bound) == pytest.approx(list(filled.bound))
    has(records(rows)[0], estimate=36 / 38, verdict="shown", worst_verdict="not shown")


def test_claims_on_lists_and_on_one_of_their_diagnoses(study):
    truth = {str(case): "AB"[case % 2] for case in range(30)}
    load(study, truth, bot=truth | {"0": "B"}, twin=truth | {"0": "B"})
    study.cases(pd.DataFrame({"case_id": list(truth), "ward": np.arange(30) // 2}))
    texts = ["sensitivity(bot) > 0.8", "top1(bot) > 0.8", "ppv(bot, 'b') > 0.8"]
    assert list(study.claims(texts).note) == ["29 of 30", "29 of 30", "15 of 16"]
    # With no case that differs, the bound is the share of unseen wards that could.
    [row] = records(study.claims("top1(bot) - top1(twin) > -0.25", cluster="ward"))
    z = scipy.stats.norm.isf(0.025)
    has(row, bound=-(z**2) / (15 + z**2), verdict="shown")
    with refused("after the source, as in"):
        study.claims("lr_positive(bot) > 2")


def test_tangos_margins_in_cass(shared, study):
    [path] = (shared / "cass").glob("*.csv")
    study.load(path, layout="binary", label="angio", score=["exercise", "cp"], case_by_order=True)
    rows = study.claims([f"specificity(cp) - specificity(exercise) > -{m}" for m in (0.05, 0.1)])
    assert list(rows.p_value) == pytest.approx([0.05590, 0.00163], abs=5e-6)
    assert list(rows.verdict) == ["not shown", "shown"]


def test_digital_mammography_is_not_inferior_in_viper(shared, study):
    flags = {"case": "caseID", "label": "cancerStatus455", "score": "score", "reader": "readerID"}
    flags |= {"layout": "binary", "where": "subStudyLabel = 'screeningLowP'"}
    study.load(shared / "viper/viper.csv", source_column="modalityID", **flags)
    [row] = records(study.claims("auc('FFDM') - auc('SFM') > -0.1"))
    assert row["estimate"] == pytest.approx(-0.0258, abs=5e-5)
    has(row, verdict="shown", n_missing=13)  # readings with none under the other modality
    assert row["worst_bound"] < row["bound"]


@pytest.mark.parametrize(
    ("kind", "are_folds", "n_missing"), [("run", False, 7), ("reader", False, 6), ("run", True, 2)]
)
def test_cases_that_no_member_answered_are_missing(study, kind, are_folds, n_missing):
    """Three members leave two cases blank. One skips another, which only a run has to answer."""
    rows = pd.DataFrame([(case, by) for case in range(90) for by in range(3)], columns=["id", "by"])
    rows = rows.assign(ill=rows["id"] % 2, call=(rows["id"] + (rows.index % 7 == 0)) % 2)
    is_blank = (rows["id"] < 2) | ((rows["id"] == 2) & (rows["by"] == 0))
    rows["call"] = rows["call"].mask(is_blank)
    rows = rows[rows["id"] % 3 == rows["by"]] if are_folds else rows
    study.load(rows, layout="binary", label="ill", score="call", **{kind: "by"})
    [row] = records(study.claims("sensitivity('call') > 0.5"))
    assert row["n_missing"] == n_missing and row["worst_bound"] < row["bound"]


@pytest.mark.parametrize("kind", ["run", "reader"])
def test_the_worst_case_of_members_with_their_own_cases_is_that_of_typed_misses(study, kind):
    """Each of five has 60 ill cases: 38 hits, 2 misses and 20 blanks."""
    calls = ([1] * 38 + [0] * 2 + [None] * 20 + [0] * 10) * 5
    rows = pd.DataFrame({"ill": ([1] * 60 + [0] * 10) * 5, "blank": calls, "id": range(350)})
    rows = rows.assign(typed=rows["blank"].fillna(0), by=rows["id"] // 70)
    study.load(rows, layout="binary", label="ill", score=["blank", "typed"], **{kind: "by"})
    blank, typed = records(study.claims([f"sensitivity({s}) > 0.75" for s in ("blank", "typed")]))
    has(blank, verdict="shown", n_missing=100, worst_verdict="not shown")
    assert blank["worst_bound"] == pytest.approx(typed["bound"], abs=0.02)


def test_a_crossover_lacks_no_result(study):
    """Each reader has half of the cases with help, and the other half without."""
    rows = pd.DataFrame([(case, by) for case in range(80) for by in range(4)], columns=["id", "by"])
    rows = rows.assign(
        ill=rows["id"] // 2 % 2, way=np.where((rows["id"] + rows["by"]) % 2, "ai", "alone")
    )
    rows["call"] = rows["ill"] ^ (rows.index % 7 == 0)
    study.load(rows, layout="binary", label="ill", score="call", source_column="way", reader="by")
    assert study.claims("sensitivity(ai) > sensitivity(alone) - 0.1")["n_missing"].item() == 0


def test_a_claim_at_its_limit_is_seldom_shown():
    rates = simulation.simulate(150, ((), 200))
    assert len(rates) == 8
    assert 1 < np.mean(list(rates.values())) < simulation.MOST_SHOWN


def test_a_manifests_claims_open_its_report(tmp_path):
    pd.DataFrame({"case_id": range(60), "ill": ILL, "<b>": NEW}).to_csv(tmp_path / "t.csv")
    (tmp_path / "t.toml").write_text(
        '[[load]]\nfile = "t.csv"\nlayout = "binary"\nlabel = "ill"\nscore = ["<b>"]\n'
        "[report]\nresamples = 100\n"
        """claim = ["sensitivity('<b>') > 0.75", "specificity('<b>') > 0.75"]"""
    )
    page = dxduck.build(tmp_path / "t.toml").report.read_text()
    assert page.index("The study shows 1 of its 2 claims") < page.index("0.7634")
    assert page.count("The claims were co-primary") == 2
    assert "'<b>'" not in page


@pytest.mark.parametrize("command", ["summary", "diagnoses"])
def test_exact_intervals_are_scipys(study, trial, command):
    classifier(study, ILL, new=NEW, never=[0] * 60)
    never, new = records(getattr(study, command)(ci=True, exact=True, level=0.9))
    tallies = [(new, "sensitivity", 36, 40), (new, "specificity", 17, 20), (new, "ppv", 36, 39)]
    tallies += [(never, "sensitivity", 0, 40), (never, "specificity", 20, 20)]
    for row, name, right, n in tallies:
        ends = scipy.stats.binomtest(right, n).proportion_ci(0.9)
        has(row, **{f"{name}_low": ends.low, f"{name}_high": ends.high})
    assert never["ppv_low"] is None
    with refused("--exact needs independent cases"):
        getattr(trial, command)(ci=True, exact=True, cluster="ward")
    with refused("needs --ci"):
        getattr(trial, command)(exact=True)
