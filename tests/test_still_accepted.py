"""Commands that the first release answered rightly run, with a warning at most."""

from pathlib import Path

import pytest
from helpers import load, view
from test_qualifiers import links, table
from test_reading import staged

from dxduck.report.formats import canvas

SCORES = "case,dx,rank,p\n1,a,1,0.9\n1,b,2,0.4\n1,c,3,0.1\n"


def test_an_option_given_twice_takes_its_last_value(study, cli):
    Path("m.csv").write_text(SCORES)
    same = cli.run("load s.duckdb m.csv --case case --case=case --rank rank --rank rank")
    assert "takes one value" not in same.stderr
    overridden = cli.run("cutoff s.duckdb m --top 1 --top=2")
    assert "--top takes one value; the last, '2', is used" in overridden.stderr
    assert "The cut-off of 'm' is now: top 2." in overridden.stderr


@pytest.mark.parametrize(
    "text",
    [
        "case,dx,sample 1,UTI,urine 1,sepsis,blood 2,gout,joint",
        "case,dx,sample 1,UTI,urine 1,sepsis,urine 1,sepsis,blood",
        "case,dx,visit 1,asthma,1 1,asthma,2 1,gout,2",
        "case,dx,annotator 1,asthma,x 1,gout,y 2,gout,y",
    ],
)
def test_a_column_that_only_may_part_lists_gets_a_warning(said, text):
    rows = table(text)
    assert len(staged(rows, ignore=rows.columns[-1])) == 3
    assert "read as one list" not in said()
    assert len(staged(rows)) == 3
    assert f"different '{rows.columns[-1]}', and they are read as one list" in said()


def test_a_column_that_is_named_and_ignored_is_read(said):
    assert staged(table(SCORES), "max(score)", score="p", ignore="p") == [(0.9,)]
    assert "'p' is read in spite of `ignore`" in said()


def test_the_last_column_named_for_a_role_is_read(said):
    assert links(table("alias,x,y a,X,Y"), column=["code=x", "code=y"]) == {("a", "Y")}
    assert "two columns as the code; 'y' is read" in said()


def test_idle_options_of_cases_and_codes_are_mentioned(study, said):
    load(study, {1: "a"}, model={1: "a"})
    study.cases(table("id,age x,40"), case="id", case_by_order=True, attribute="age", ignore="age")
    assert [(row["case_id"], row["number"]) for row in view(study, "case_attributes")] == [
        ("1", 40)
    ]
    assert "Ignored `case`" in said()
    study.codes(table("alias,code b,a"), kind="aliases")
    assert study.codes(kind="aliases", remove=True, replace=True, where="a = 1").empty
    assert "no file is read" in said()


def test_a_figure_is_the_same_with_an_option_that_it_has_no_use_for(study, said):
    load(study, {1: "a", 2: "b"}, x={1: [("a", 0.9), ("b", 0.5)], 2: [("a", 0.7), ("b", 0.6)]})
    study.cases(table("case,site 1,north 2,south"))

    def drawn(kind, **options):
        return canvas.to_bytes(study.plot(kind, **options), "png")

    assert drawn("estimates", by="site", diagnosis="b") == drawn("estimates")
    assert "Ignored `by`: the figure estimates has no groups" in said()
    assert "Ignored `diagnosis`: the figure estimates covers every diagnosis" in said()
