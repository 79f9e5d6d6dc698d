from pathlib import Path

import pytest

from reports.analysis.readings import Readings
from reports.results.params import FLOOR
from reports.results.result_file import load
from reports.results.schema import Device
from tests.reports.made_up import US, case, machine, piped, results


def only(*cases, **run):
    (reading,) = Readings(results(cases, **run)).all
    return reading


def test_a_released_file_gets_its_kernels_facts():
    readings = Readings(load(Path(__file__).parents[1] / "samples/v1.json"))
    found = {r.params.kernel: (r.way, r.api, r.upload, r.on_software) for r in readings.all}
    assert found == {
        "simd": ("cpu", "gl", "ring", True),
        "vertex-shader": ("vertex-shader", "gl", None, True),
        "compute": ("pre-pass", "gl", None, True),
    }


@pytest.mark.parametrize(
    ("kind", "stored", "way"), [("cpu", 24, "cpu"), ("gpu", 24, "pre-pass"), ("gpu", 0, "vertex-shader")]
)
def test_an_unknown_kernel_of_an_old_file_is_judged_by_what_it_recorded(kind, stored, way):
    theirs = case("theirs", US, extra={"device": Device("Any", kind), "stored_bytes": stored})
    assert only(theirs, timing=1, kernels={}).way == way


def test_a_second_vertex_shader_cannot_win_skin_either():
    assert not only(case("vertex-shader:mine", US)).can_win
    assert only(case("vertex-shader:mine", US, scenario="draw")).can_win


@pytest.mark.parametrize(("busy", "cores"), [(0.4, 1), (1.1, 1), (3.8, 4)])
def test_undeclared_threads_show_in_the_processor_time(busy, cores):
    native = case("native:mine", US)
    native.extra_info.all_cores_seconds = [busy * sample for sample in native.stats.data]
    assert only(native).cores == cores


def test_a_drivers_thread_is_not_the_kernels():
    floor, drawn = (case(kernel, 100 * US, scenario="draw") for kernel in (FLOOR, "simd"))
    for one in (floor, drawn):
        one.extra_info.all_cores_seconds = [190 * US] * len(one.stats.data)
    assert only(floor, drawn).cores == 1


def test_each_api_has_its_own_floor_and_its_own_kind_of_device():
    cases = [case(kernel, US, scenario="draw", gl="software") for kernel in (FLOOR, "simd")]
    cases += [case(kernel, US, scenario="draw", api="wgpu") for kernel in (FLOOR, "simd")]
    readings = Readings(results(cases, machine=machine("software", wgpu="gpu")))
    assert [(r.floor.api, r.on_software) for r in readings.all] == [("gl", True), ("wgpu", False)]


def test_submission_bounds_a_step_that_the_gpu_waits_for():
    assert only(piped("compute", 5 * US, US)).is_submission_bound
    assert not only(piped("compute", US, 5 * US)).is_submission_bound
    assert only(case("compute", 20 * US, profile={"call_overhead": 19 * US}), timing=1).is_submission_bound
