"""What the charts draw, as matplotlib holds it and as files."""

import io
from xml.etree import ElementTree

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from reports.analysis.readings import Readings
from reports.output.charts.chart import Box
from reports.output.charts.drawing import PAGE_SIZES, figure_files, inline
from reports.output.charts.looks import GREYS, SHADES, Looks
from reports.output.parts import every_chart
from reports.wording.text import printable
from tests.reports.made_up import US, case, results
from tests.reports.output.runs import AWKWARD, awkward_run, scene_run, without_gpu


def axes_of(chart):
    size = PAGE_SIZES["wide"]
    figure = Figure((size.width / 72, chart.plot.height(size) / 72), dpi=72)
    chart.plot.draw(figure, Box(0, 0, size.width, chart.plot.height(size)), size)
    return figure.axes[0]


def words_in(svg):
    return " ".join(text.text for text in ElementTree.fromstring(svg).findall(".//{*}text"))


@settings(max_examples=10)
@given(st.lists(st.floats(1e-12, 1e8), min_size=2, max_size=4))
def test_a_line_goes_through_each_time_and_the_scale_holds_them_all(times):
    cases = [case("simd", time, noise=0, vertices=10**power) for power, time in enumerate(times, 3)]
    axes = axes_of(every_chart([results(cases)])[0])
    (line,) = (line for line in axes.lines if line.get_gid() == "chart-line")
    assert list(line.get_xdata()) == [10**power for power in range(3, 3 + len(times))]
    assert list(line.get_ydata()) == pytest.approx(times)
    low, high = axes.get_ylim()
    assert low < min(times) <= max(times) < high
    assert sum(low <= tick <= high for tick in axes.get_yticks()) >= 2


def test_a_plans_bars_are_the_whole_frames_against_the_budget():
    axes = axes_of(every_chart([scene_run()])[0])
    ends = {}
    for bar in axes.patches:
        ends[bar.get_y()] = max(ends.get(bar.get_y(), 0), bar.get_x() + bar.get_width())
    assert [ends[y] / US for y in sorted(ends)] == pytest.approx([700, 2_600, 900, 1_000, 400], rel=0.01)
    assert [list(line.get_xdata()) for line in axes.lines] == [[0.002, 0.002]]


def test_a_figure_fits_a_slide_and_carries_its_machine_character_and_warnings():
    files = dict(figure_files(every_chart([without_gpu()])))
    assert sorted(files)[:2] == ["skin-10000-vertices.png", "skin-10000-vertices.svg"]
    assert len(files) == 6
    for name, content in files.items():
        if name.endswith(".png"):
            assert Image.open(io.BytesIO(content)).size == (1920, 1080)
        else:
            for words in ("Made-up CPU", "Hero", "No GPU was measured", "drifted by 86%", "simd-threads"):
                assert words in words_in(content)


def test_a_figure_of_several_runs_names_each_machine_and_keeps_users_text():
    chart = every_chart([awkward_run(), awkward_run(2, "Other CPU")])[0]
    words = words_in(dict(figure_files([chart]))["skin-8000-vertices.svg"])
    assert "Other CPU, 8 threads" in words
    assert " ".join(printable(AWKWARD).split()) in words


def test_charts_of_one_title_get_a_file_each():
    chart = every_chart([without_gpu()])[0]
    assert len(dict(figure_files([chart, chart]))) == 4


def test_a_users_matplotlib_settings_change_nothing_and_stay():
    chart = every_chart([without_gpu()])[0]
    usual = inline(chart, PAGE_SIZES["wide"], "key").svg
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red", "svg.fonttype": "path"}):
        assert inline(chart, PAGE_SIZES["wide"], "key").svg == usual
        assert matplotlib.rcParams["axes.facecolor"] == "red"


def test_colours_follow_the_way_and_the_order_and_never_the_times():
    kernels = ["numpy", "mine", "yours", "compute:mine", "wgpu-vertex"]
    wanted = [GREYS[0], *SHADES["cpu"][:2], SHADES["pre-pass"][0], SHADES["vertex-shader"][0]]
    for times in ([1, 2, 3, 4, 5], [5, 4, 3, 2, 1]):
        looks = Looks([Readings(results([case(k, t * US) for k, t in zip(kernels, times, strict=True)]))])
        assert [looks.of(kernel).colour for kernel in kernels] == wanted
