"""Scales and colours."""

from hypothesis import given, settings
from hypothesis import strategies as st

from reports.analysis.readings import Readings
from reports.output.charts.looks import GREYS, SHADES, Looks
from reports.output.charts.scale import ticks_around
from tests.reports.made_up import US, case, results


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(1e-15, 1e9), min_size=1, max_size=5))
def test_ticks_enclose_every_value(values):
    ticks = ticks_around(values)
    assert ticks == sorted(set(ticks))
    assert ticks[0] <= min(values)
    assert max(values) <= ticks[-1]
    assert len(ticks) > 1


def test_colours_follow_the_way_and_the_order_and_never_the_times():
    kernels = ["numpy", "mine", "yours", "compute:mine", "wgpu-vertex"]
    wanted = [GREYS[0], *SHADES["cpu"][:2], SHADES["pre-pass"][0], SHADES["vertex-shader"][0]]
    for times in ([1, 2, 3, 4, 5], [5, 4, 3, 2, 1]):
        looks = Looks([Readings(results([case(k, t * US) for k, t in zip(kernels, times, strict=True)]))])
        assert [looks.of(kernel).colour for kernel in kernels] == wanted
