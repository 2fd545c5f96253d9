"""The file that comes back from a review's page, and a third reviewer's page."""

import json
import shutil

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import load, long, records, refused

import dxduck

TRUTH = {"1": "Gout", "2": "Asthma", "3": "Flu", "4": "Angina"}
LISTS = {"1": "Podagra", "2": "Wheeze", "3": "Grippe", "4": "Reflux"}


def filled(page, verdicts=None):
    """What the page saves, with these verdicts by case and else yes."""
    script = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").find(id="review")
    review = json.loads(script.string)
    rows = pd.DataFrame([item["cells"] for item in review["items"]], columns=review["columns"])
    given = rows["case_id"].map(lambda case: (verdicts or {}).get(case, "yes"))
    return rows.assign(**{review["field"]: given, review["stamp_column"]: review["stamp"]})


def hits(study):
    return "".join(study.sql("select case_id from matches where outcome = 'TP' order by 1").case_id)


@pytest.fixture
def texts(study):
    return load(study, TRUTH, a=LISTS)


def test_a_file_for_another_person_or_study_is_refused(texts, empty_file, tmp_path, cli):
    texts.review(tmp_path / "p.html", judge="ann")
    filled(tmp_path / "p.html").to_csv("v.csv", index=False)
    assert "the review of 'ann', not of 'bob'" in cli.error("verdicts s.duckdb v.csv --judge bob")
    assert "Say whose it is" in cli.error("codes s.duckdb v.csv --kind verdicts")
    other = dxduck.open(shutil.copy(empty_file, "other.duckdb"))
    load(other, TRUTH, a=LISTS | {"4": "Colic"})
    for command in ("verdicts", "codes --kind verdicts"):
        said = cli.error(f"{command} other.duckdb v.csv --judge ann")
        assert "another study: this one lacks 1 of its 4 rows" in said
    assert texts.judges().empty and other.judges().empty
    cli.run("verdicts other.duckdb v.csv --judge ann --force")
    assert hits(other) == "123"

    # A study that has only grown is the same study.
    texts.load(long({"1": "PODAGRA Lupus"}), source="b")
    assert cli.rows("verdicts s.duckdb v.csv --judge ann")[0]["n_yes"] == 4
    cli.run("verdicts s.duckdb --judge ann --remove")
    assert hits(texts) == ""


def test_a_file_for_a_draw_that_was_dropped_is_refused_until_it_is_drawn_again(texts, tmp_path):
    texts.review(tmp_path / "1.html", judge="ann", sample=2, seed=5)
    texts.review(tmp_path / "2.html", judge="ann", sample=3)
    with refused("does not hold for 'ann'.*review --sample 2 --seed 5"):
        texts.verdicts(filled(tmp_path / "1.html"), judge="ann")
    texts.review(tmp_path / "3.html", judge="ann", sample=2, seed=5)
    texts.verdicts(filled(tmp_path / "1.html"), judge="ann")
    texts.review(tmp_path / "4.html", judge="ann", sample=2)
    both = pd.concat([filled(tmp_path / "1.html"), filled(tmp_path / "4.html")])
    texts.verdicts(both, judge="ann")
    assert hits(texts) == "1234"
    with refused("is not what a review wrote"):
        texts.verdicts(both.assign(dxduck_review="x"), judge="ann")


@pytest.mark.parametrize("answers", [False, True])
def test_a_third_reviewer_gets_the_disagreements_and_decides_them(study, tmp_path, answers):
    rows = pd.DataFrame({"truth": TRUTH, "answer": LISTS}).reset_index(names="case_id")
    study.load(rows, layout="prose", label="truth", source="a")
    opinions = {"ann": {"3": "no", "4": "no"}, "bob": {"2": "no", "4": "no"}, "eve": {"1": "no"}}
    for name, verdicts in opinions.items():
        study.review(tmp_path / f"{name}.html", judge=name, answers=answers)
        study.verdicts(filled(tmp_path / f"{name}.html", verdicts), judge=name)
    assert hits(study) == "12"
    flags = {"judge": "carl", "between": "ann,bob", "answers": answers}
    assert sorted(study.review(tmp_path / "carl.html", **flags)["case_id"]) == ["2", "3"]
    study.review(tmp_path / "carl.csv", **flags)
    settled = filled(tmp_path / "carl.html", {"2": "no"})
    assert set(pd.read_csv(tmp_path / "carl.csv")["dxduck_review"]) == set(settled["dxduck_review"])
    assert list(study.verdicts(settled, judge="carl")["judge"]) == ["carl", "ann", "bob", "eve"]
    assert hits(study) == "13"


def test_grades_that_differ_are_a_disagreement(texts, tmp_path):
    rows = texts.review(tmp_path / "r.csv", judge="ann").sort_values("case_id")
    texts.verdicts(rows.assign(verdict="yes", grade=[5, 5, 5, 5]), judge="ann")
    texts.verdicts(rows.assign(verdict="yes", grade=[5, 4, None, 5]), judge="bob")
    third = texts.review(tmp_path / "c.csv", judge="carl", between=["ann", "bob"])
    assert list(third["case_id"]) == ["2"]


def test_a_manifest_reads_a_saved_file_again(tmp_path, monkeypatch):
    monkeypatch.setattr(dxduck.Study, "report", lambda _, output, **options: output.touch())
    long(TRUTH).to_csv(tmp_path / "truth.csv", index=False)
    long(LISTS).to_csv(tmp_path / "a.csv", index=False)
    plan = '[[load]]\nfile = "truth.csv"\nrole = "reference"\n[[load]]\nfile = "a.csv"\n'
    (manifest := tmp_path / "m.toml").write_text(plan)
    study = dxduck.build(manifest, force=True).study
    drawn = study.review(tmp_path / "p.html", judge="ann", sample=2)
    filled(tmp_path / "p.html").to_csv(tmp_path / "v.csv", index=False)
    manifest.write_text(plan + '[[codes]]\nfile = "v.csv"\nkind = "verdicts"\njudge = "ann"\n')
    assert hits(dxduck.build(manifest, force=True).study) == "".join(sorted(drawn["case_id"]))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o r.csv --show age", "--show needs a page"),
        ("-o r.html --show age --sample 2", "no attribute 'age'"),
        ("-o r.html --between ann", "names two judges"),
        ("-o r.html --between ann,p", "--judge a third"),
        ("-o r.html --between ann,bob", "no judge 'ann'"),
        ("-o r.html --between ann,bob --sample 2", "no --sample"),
    ],
)
def test_options_that_do_not_fit_leave_no_file_and_no_draw(texts, cli, tmp_path, flags, message):
    assert message in cli.error(f"review s.duckdb --judge p {flags}")
    assert [file.name for file in tmp_path.iterdir()] == ["s.duckdb"]
    assert texts.sql("from dx_store.review_samples").empty


def test_other_reviewers_of_the_sample_do_not_bias_its_audit(study, tmp_path, said):
    """Half the answers are right in other words. On the sample, bob would hide those misses."""
    lists = {case: "Podagra" if case % 2 else "Flu" for case in range(60)}
    load(study, dict.fromkeys(lists, "Gout"), a=lists)
    truly = {str(case): "yes" if case % 2 else "no" for case in lists}

    def review(name, n_slips=0, **flags):
        cases = study.review(tmp_path / f"{name}.html", judge=name, **flags)["case_id"]
        slips = {case: "no" if truly[case] == "yes" else "yes" for case in cases[:n_slips]}
        study.verdicts(filled(tmp_path / f"{name}.html", truly | slips), judge=name)

    def audited():
        [row] = records(study.summary(audit="ann")[["top1", "top1_low", "top1_high"]])
        return row

    review("ann", sample=15)
    alone = audited()
    assert alone["top1_low"] < 0.5 < alone["top1_high"]
    review("bob", 1, sample=15)
    review("carl", between="ann,bob")
    review("dora", sample=20)
    assert audited() == pytest.approx(alone)
    assert "leaves out 'carl', 'bob', 'dora'" in said()
    with refused("'bob' ruled on the sample of 'ann'"):
        study.summary(audit="ann", judge="bob")
    review("eve", sample=20, seed=1)  # another sample is as good as any judge
    assert study.summary(audit="ann")["top1_unaudited"].item() > 0


HALF_RIGHT = {f"{case:03}": "Podagra" if case % 2 else "Flu" for case in range(60)}
TRULY = {case: "yes" if text == "Podagra" else "no" for case, text in HALF_RIGHT.items()}


@pytest.fixture
def half_right(study):
    return load(study, dict.fromkeys(HALF_RIGHT, "Gout"), a=HALF_RIGHT)


def sheet(cases):
    return pd.DataFrame(
        [(case, HALF_RIGHT[case], TRULY[case]) for case in cases],
        columns=["case_id", "listed", "verdict"],
    )


@pytest.mark.parametrize(
    "of_bob", [slice(0, 25), slice(3, 28), slice(25, 55)], ids=["same", "most", "the others"]
)
@pytest.mark.parametrize("n_drawn", [None, 60], ids=["no draw", "stopped half way"])
def test_a_reviewer_whose_cases_follow_the_audited_ones_moves_no_audit(
    half_right, tmp_path, said, of_bob, n_drawn
):
    if n_drawn:
        for name in ("ann", "bob"):
            half_right.review(tmp_path / f"{name}.csv", judge=name, sample=n_drawn)
    half_right.verdicts(sheet(list(TRULY)[:25]), judge="ann")
    half_right.verdicts(sheet(list(TRULY)[of_bob]), judge="bob")
    assert half_right.summary(audit="ann")["top1"].item() == pytest.approx(12 / 25)
    assert "The audit leaves out 'bob'" in said()


def test_an_adjudicators_verdicts_join_the_audit(half_right, tmp_path):
    slips = dict.fromkeys(["001", "003", "005"], "no")
    for name, verdicts in {"ann": TRULY | slips, "bob": TRULY}.items():
        half_right.review(tmp_path / f"{name}.html", judge=name, sample=60)
        half_right.verdicts(filled(tmp_path / f"{name}.html", verdicts), judge=name)
    half_right.review(tmp_path / "carl.html", judge="carl", between="ann,bob")
    half_right.verdicts(filled(tmp_path / "carl.html", TRULY), judge="carl")
    assert half_right.summary(audit="ann")["top1"].item() == pytest.approx(27 / 60)
    assert half_right.summary(audit="ann,carl")["top1"].item() == pytest.approx(30 / 60)
    text = half_right.report(tmp_path / "r.md", audit="ann,carl").read_text(encoding="utf-8")
    assert "“carl” decided where they differed" in text and "95.0%" in text
    with refused("--judge cannot name the same"):
        half_right.summary(audit="ann,carl", judge="carl")


def test_a_sample_of_0_asks_what_the_draws_lack_for_a_later_source(half_right, tmp_path):
    with refused("no sample yet"):
        half_right.review(tmp_path / "0.html", judge="ann", sample=0)
    drawn = set()
    for page in (tmp_path / "1.html", tmp_path / "2.html"):
        drawn |= set(half_right.review(page, judge="ann", sample=6)["case_id"])
        half_right.verdicts(filled(page, TRULY), judge="ann")
    half_right.load(long(dict.fromkeys(TRULY, "Arthritis")), source="b")
    rows = half_right.review(tmp_path / "3.html", judge="ann", sample=0)
    assert set(rows["case_id"]) == drawn and set(rows["listed"]) == {"Arthritis"}
    half_right.verdicts(filled(tmp_path / "3.html"), judge="ann")
    assert list(half_right.summary(audit="ann")["n_audited"]) == [12, 12]


def test_a_verdict_whose_text_was_altered_is_said_not_to_count(texts, said):
    rows = pd.DataFrame(
        {"case_id": list(TRUTH), "reference": TRUTH.values(), "listed": LISTS.values()}
    )
    texts.verdicts(rows.assign(reference=rows["reference"].str.upper(), verdict="yes"), judge="ann")
    assert "do not count" not in said()
    rows.loc[1, "reference"], rows.loc[2, "listed"] = "Asthma attack", "Gripe"
    texts.verdicts(rows.assign(verdict="yes"), judge="bob")
    assert "or the reference of 2 verdicts, first in row 2 on case '2'" in said()


def test_ids_that_lost_their_zeros_are_named_or_restored(half_right, tmp_path, said):
    half_right.verdicts(sheet(["007", "009"]).assign(case_id=["7", "9"]), judge="bob")
    assert "lacks the cases of 2 verdicts, such as '7'" in said() and "It has '007'" in said()

    answers = pd.DataFrame({"case_id": list(HALF_RIGHT), "answer": list(HALF_RIGHT.values())})
    half_right.load(answers, source="a", layout="prose", replace=True)
    for name in ("1.csv", "2.csv"):
        rows = half_right.review(tmp_path / name, judge="ann", answers=True, sample=30)
        ranks = (rows["answer"] == "Podagra").astype(int)
        half_right.verdicts(rows.assign(case_id=rows["case_id"].map(int), rank=ranks), judge="ann")
    [row] = records(half_right.summary(audit="ann"))
    assert (row["n_audited"], row["top1"]) == (60, pytest.approx(0.5))


def test_removing_a_later_file_says_what_went_with_it(half_right, tmp_path, said):
    for name, cases in {"all.csv": TRULY, "some.csv": ["001"]}.items():
        sheet(cases).to_csv(tmp_path / name, index=False)
        half_right.verdicts(tmp_path / name, judge="ann")
    half_right.verdicts(tmp_path / "some.csv", judge="ann", remove=True)
    assert "Load their earlier files again" in said()


def test_a_text_that_looks_guarded_comes_back_from_its_sheet(study, tmp_path):
    load(study, {"1": "Gout"}, a={"1": ["'=x"]}).review(tmp_path / "v.csv", judge="ann")
    rows = pd.read_csv(tmp_path / "v.csv", dtype=str).assign(verdict="yes")
    rows.to_csv(tmp_path / "v.csv", index=False)
    study.verdicts(tmp_path / "v.csv", judge="ann")
    assert hits(study) == "1"


def test_a_person_who_judged_all_that_needs_a_verdict_is_corrected(study, said):
    """An empty list and an exact match need none, so their cases say nothing of who saw what."""
    others = {"100": "", "101": "Gout"}
    load(study, dict.fromkeys([*HALF_RIGHT, *others], "Gout"), a=HALF_RIGHT | others)
    study.verdicts(sheet(list(TRULY)[:20]), judge="ann")
    study.verdicts(sheet(TRULY), judge="bob")
    assert study.summary(audit="ann", judge="bob")["top1_unaudited"].item() == pytest.approx(0.5)
    assert "leaves out" not in said()
