"""How a chart is laid out: in pieces that fit a page, and with nothing hidden."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from dxduck.report.document import Document, Figure, Section
from dxduck.report.figures.charts import LOOKS, Axis, Chart, Estimate, Forest, Plot, Series
from dxduck.report.formats import canvas, pages, paging

pytestmark = pytest.mark.quick
AXES = Axis("Across"), Axis("Up")


def on_page(chart):
    document = Document("A study", [], [Section("Curves", [Figure("f", chart, "Figure 1")])], {})
    return BeautifulSoup(pages.html(document), "html.parser")


def test_a_curve_under_equal_ones_is_wider():
    heights = [0.8, 0.8, 0.5, 0.8]
    curves = [Series.of([0, 0.2, 1], [0, y, 1], LOOKS[n].line) for n, y in enumerate(heights)]
    chart = Chart("", [Plot("", *AXES, curves)])
    styles = [path.get("style") for path in on_page(chart).select(".lines path")]
    assert styles == ["--widened:3.6", "--widened:2.3", None, None]
    first, second, apart, last = (
        line.get_linewidth() for line in canvas.drawn(chart).axes[0].lines
    )
    assert first > second > apart == last


def test_a_point_under_an_equal_one_is_larger():
    points = [Series.of([0.1], [y], LOOKS[n].point) for n, y in enumerate([0.9, 0.7, 0.9])]
    chart = Chart("", [Plot("", *AXES, points)])
    scales = [marker.get("transform") for marker in on_page(chart).select(".area use")]
    assert scales == ["scale(1.8)", None, None]
    assert "drawn larger" in on_page(chart).figcaption.text
    assert "drawn larger" not in on_page(Chart("", [Plot("", *AXES, points[:2])])).figcaption.text
    first, apart, last = (line.get_markersize() for line in canvas.drawn(chart).axes[0].lines)
    assert first > apart == last


def test_the_pieces_of_many_panels_each_have_the_legend():
    panels = [Plot(f"<b>panel_{n}", *AXES, []) for n in range(20)]
    chart = Chart("", panels, {"model": LOOKS[0]})
    pieces = on_page(chart).select(".piece")
    assert len(pieces) > 1 and all(
        each.select_one(".legend").text.strip() == "model" for each in pieces
    )
    assert [h.text for each in pieces for h in each.select("h3")] == [each.title for each in panels]


def test_forests_side_by_side_are_cut_alike_and_between_groups():
    rows = [Estimate(f"model{n}", "", 0.5, group=f"site {n // 7}") for n in range(70)]
    left = Forest("Sensitivity", AXES[0], rows)
    pieces = paging.pieces(Chart("", [left, replace(left, title="PPV")]))
    assert len(pieces) > 1
    assert [row for piece in pieces for row in piece.panels[0].rows] == rows
    for first, second in (piece.panels for piece in pieces):
        assert first.rows == second.rows and len(first.rows) % 7 == 0


def test_long_names_over_small_panels_stay_apart_on_a_page():
    panels = [Plot(f"scores_RAMEDIS_gpt4turbo110{n}", *AXES, []) for n in range(5)]
    [figure] = canvas.drawn_for_pages(Chart("", panels, most_per_row=5), 6.7)
    titles = [axes.title for axes in figure.axes]
    assert [each.get_text().replace("\n", "") for each in titles] == [p.title for p in panels]
    edges = [x for each in titles for x in each.get_window_extent().intervalx]
    assert edges == sorted(edges) and edges[-1] <= figure.bbox.width


def test_forests_that_each_have_their_labels_stand_two_abreast():
    panels = [Forest("", AXES[0], [Estimate(f"metric {n}", "", 0.5)]) for n in range(6)]
    assert [piece.per_row for piece in paging.pieces(Chart("", panels))] == [2]
    assert [piece.per_row for piece in paging.pieces(Chart("", panels[:1] * 6))] == [3]
