"""An option is declared once, and reaches Python, mypy, the command line and the manifest."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
import typer
from helpers import ROOT, long

import dxduck
from dxduck.cli import app
from dxduck.common.option_checks import settled
from dxduck.common.wording import in_callers_words, in_shell
from dxduck.options.delivering import ReportOptions
from dxduck.options.preparing import LoadOptions

ONLY_IN_PYTHON = {
    "report": {"diagnosis"},
    "plot": {"title", "diff", "plan", "case_ids"},
    "diff": {"show"},
    "leaderboard": {"show"},
    "judges": {"show"},
    "flow": {"show"},
}


@pytest.mark.quick
def test_a_command_has_a_flag_for_each_keyword_of_its_method():
    for name, command in typer.main.get_command(app).commands.items():
        if method := getattr(dxduck.Study, name.replace("-", "_"), None):
            parameters = inspect.signature(method).parameters.values()
            keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
            flags = {each.name for each in command.params}
            assert keywords - flags == ONLY_IN_PYTHON.get(name, set()), name


@pytest.mark.quick
def test_values_are_settled_as_users_give_them():
    options = settled(LoadOptions, {"na": -99, "positive": [True, "x"], "top": np.int64(3)})
    assert (options["na"], options["positive"], options["top"]) == (("-99",), ("True", "x"), 3)
    assert settled(LoadOptions, {"layout": None})["layout"] == "long"
    for bins in ("40,65", [40, 65], np.array([40, 65])):
        assert settled(ReportOptions, {"bins": bins})["bins"] == (40, 65)
    with pytest.raises(
        dxduck.DxduckError, match=r"`bins`: Input should be a valid number.*not 'old'"
    ):
        settled(ReportOptions, {"bins": "40,old"})


def test_an_unknown_keyword_is_bad_input_and_a_type_error(study):
    for kind in (dxduck.DxduckError, TypeError):
        with pytest.raises(kind, match="no option 'laoyut'"):
            study.load("a.csv", laoyut="wide")


def test_python_errors_name_keywords_and_the_command_line_flags(study, cli):
    long({1: "A"}).to_csv("a.csv", index=False)
    with pytest.raises(
        dxduck.DxduckError, match=r"^`positive` belongs to `layout='binary'`, not long"
    ):
        study.load("a.csv", positive="ill")
    assert "--positive belongs to --layout binary, not long" in cli.error(
        "load s.duckdb a.csv --positive ill"
    )


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Give --threshold, --top or both.", "Give `threshold`, `top` or both."),
        ("number rows with --case-by-order", "number rows with `case_by_order=True`"),
        ("give --rank none.", "give `rank='none'`."),
        ("Give --decimal , or --decimal .", "Give `decimal=','` or `decimal='.'`"),
        ("`dxduck set --absent skip` does", "`set(absent='skip')` does"),
        ("`dxduck on-curve --cluster`", "`on_curve(cluster=...)`"),
        ("the reference's --only, the file's", "the reference's `only`, the file's"),
        ("a--b.csv has 'x --top' and \"it's --top\"",) * 2,
    ],
)
def test_messages_are_reworded_but_a_users_text_is_not(written, read):
    assert in_callers_words(written) == read
    with in_shell():
        assert in_callers_words(written) == written


def test_mypy_knows_the_options(tmp_path):
    pytest.importorskip("mypy", reason="mypy is not installed")
    (program := tmp_path / "program.py").write_text(
        "import dxduck\n"
        "study = dxduck.open('s.duckdb')\n"
        "study.load('a.csv', 'b.csv', layout='wide', na='?', only=['A'])\n"
        "study.load('a.csv', laoyut='wide')\n"
        "study.load('a.csv', layout='tall')\n"
        "study.report('r.html', resamples='many')\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", program]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    errors = [line for line in output.splitlines() if ": error:" in line]
    assert [line.split(":")[1] for line in errors] == ["4", "5", "6"], output
    assert 'Unexpected keyword argument "laoyut"' in errors[0]
