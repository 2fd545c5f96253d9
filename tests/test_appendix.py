"""docs/simulations.md is what benchmarks/simulation.py writes."""

import shutil

import appendix
import pytest
import scenarios
import simulation
import typer
from scenarios.families import FAMILIES, titles

pytestmark = pytest.mark.quick


@pytest.fixture
def page(tmp_path, monkeypatch):
    copy = tmp_path / "simulations.md"
    shutil.copy(appendix.PAGE, copy)
    monkeypatch.setattr(appendix, "PAGE", copy)
    return copy


def test_the_appendix_has_every_family_and_scenario():
    recorded = appendix.recorded()
    assert list(recorded) == list(FAMILIES)
    for name, members in scenarios.FAMILIES.items():
        for cell in [*titles(name), *(metric.name for metric in members[0].metrics)]:
            assert f"| {cell} |" in recorded[name], (name, cell)


def test_writing_a_section_leaves_the_others(page):
    before = page.read_text("utf-8")
    old = appendix.recorded()["wilcoxon"]
    simulation.main(studies=10, only=["wilcoxon"], write=True)
    new = appendix.recorded()["wilcoxon"]
    assert "--only wilcoxon --studies 10\n\n10 studies" in new
    assert "| cases | t | wilcoxon |" in new
    assert page.read_text("utf-8") == before.replace(old, new)


def test_nothing_is_written_unasked(page, capsys):
    before = page.read_bytes()
    simulation.main(studies=10, only=["wilcoxon"])
    assert "| 111 |" in capsys.readouterr().out
    assert page.read_bytes() == before


def test_a_scenario_can_be_run_but_not_written():
    assert simulation.chosen(["6–15 calls"], write=False) == {"sparse diagnosis": ["6–15 calls"]}
    with pytest.raises(typer.BadParameter, match="whole family"):
        simulation.chosen(["6–15 calls"], write=True)
    with pytest.raises(typer.BadParameter, match="unknown"):
        simulation.chosen(["list"], write=False)
