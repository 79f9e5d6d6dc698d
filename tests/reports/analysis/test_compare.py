"""Comparisons of made-up runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from reports.analysis.compare import compare
from reports.analysis.gates import Gate, judge
from reports.analysis.machines import hardware_of, same_probe
from reports.results.result_file import ResultFileError
from reports.wording.comparison import machine_differences, summary
from tests.reports.made_up import US, case, character, machine, results, unmeasured

SHAPE = 4, 10, 1


def drifting(seconds, slow_share, seed, sensitivity=0.5, **run):
    """A machine that spends a share of its rounds at half speed."""
    random = np.random.default_rng(seed)
    probe = np.where(random.random(SHAPE) < slow_share, 2.0, 1.0)
    samples = seconds * probe**sensitivity * random.lognormal(0, 0.02, SHAPE)
    readings = (probe * random.lognormal(0, 0.01, SHAPE)).ravel().tolist()
    return results([case("simd", samples, extra={"probe_seconds": readings})], **run)


def trips(old, new):
    return judge(compare(old, new), Gate(10)).trips


def verdict_of(old, new):
    (change,) = compare(old, new).changes
    return change.verdict


@pytest.mark.parametrize(
    ("factor", "noise", "verdict"),
    [(1.5, 0.01, "slower"), (0.7, 0.01, "faster"), (1.01, 0.01, "same"), (1.05, 0.8, "inconclusive")],
)
def test_the_four_verdicts(factor, noise, verdict):
    old, new = (
        results([case("simd", US * scale, noise=noise, seed=seed)]) for seed, scale in enumerate((1, factor))
    )
    assert verdict_of(old, new) == verdict


def test_many_unchanged_cases_rarely_show_a_change():
    def run(seed):
        return results([case("simd", US, noise=0.2, seed=seed, vertices=size) for size in range(1, 61)])

    alarms = [
        any(c.low > 1 or c.high < 1 for c in compare(run(2 * n), run(2 * n + 1)).changes) for n in range(20)
    ]
    assert sum(alarms) <= 3  # 1 is expected. Without the allowance for 60 cases it would be 19.


@pytest.mark.parametrize("sensitivity", [0, 0.5, 1])
def test_drift_is_no_change_and_leaves_a_large_one_in_sight(sensitivity):
    quiet, noisy = (drifting(US, share, seed, sensitivity) for seed, share in enumerate((0.1, 0.9)))
    assert not trips(quiet, noisy)
    assert not trips(noisy, quiet)
    assert trips(quiet, drifting(1.5 * US, 0.1, 2, sensitivity))
    assert trips(noisy, drifting(4 * US, 0.1, 2, sensitivity))


def test_equal_times_are_no_change_whatever_the_probe_says():
    """The machine got twice as fast by the probe, and the kernel's time stayed."""
    old, new = drifting(US, 0.9, 0, 1), drifting(2 * US, 0.1, 1, 1)
    (change,) = compare(old, new).changes
    assert change.ratio == pytest.approx(1, abs=0.03)
    assert change.verdict == "inconclusive"
    assert change.is_widened


@given(st.floats(0.3, 3), st.floats(0, 1), st.floats(0, 1), st.floats(0, 2), st.integers(0, 99))
def test_drift_never_makes_a_verdict(factor, old_share, new_share, sensitivity, seed):
    old = drifting(US, old_share, seed, sensitivity)
    new = drifting(factor * US, new_share, seed + 1, sensitivity)
    (change,) = compare(old, new).changes
    medians = [np.median(run.benchmarks[0].stats.data) for run in (old, new)]
    assert change.ratio == pytest.approx(medians[1] / medians[0])
    assert change.low <= change.raw_low <= change.ratio <= change.raw_high <= change.high


def test_drift_that_cannot_be_told_from_a_change_is_inconclusive():
    comparison = compare(drifting(US, 0, 0), drifting(US, 1, 1))
    assert comparison.changes[0].verdict == "inconclusive"
    assert "ran at another speed" in " ".join(summary(comparison))


def test_the_probe_never_levels_two_machines():
    comparison = compare(drifting(US, 0, 0, 1), drifting(US, 1, 1, 1, machine=machine(processor="Slow CPU")))
    assert comparison.changes[0].ratio == pytest.approx(2, rel=0.03)
    assert comparison.changes[0].verdict == "slower"
    assert machine_differences(comparison) == ["Processor: Made-up CPU (x86_64) -> Slow CPU (x86_64)"]


def test_the_order_of_json_keys_makes_no_other_machine():
    listed = machine()
    backwards = replace(listed, caches=dict(reversed(listed.caches.items())))
    old, new = (results([case("simd", US)], machine=one) for one in (listed, backwards))
    assert same_probe(old.skinbench, new.skinbench)
    assert not machine_differences(compare(old, new))


def test_another_gpu_is_other_hardware():
    old = drifting(US, 0, 0, 1)
    comparison = compare(old, drifting(US, 1, 1, 1, machine=machine(renderer="Other GPU")))
    assert comparison.changes[0].verdict == "slower"
    assert "The hardware differs" in " ".join(summary(comparison))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (machine(driver="4.6 driver 1"), machine(driver="4.6 driver 2")),
        (machine(), machine(wgpu="gpu")),
        (
            machine(renderer="AMD Radeon RX 6800 (navi21, LLVM 15.0.6, DRM 3.49, 6.1.0)"),
            machine(renderer="AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.61, 6.12.0)"),
        ),
        (
            machine("software", renderer="llvmpipe (LLVM 15)"),
            machine("software", renderer="llvmpipe (LLVM 19)"),
        ),
    ],
)
def test_another_driver_is_the_same_hardware(first, second):
    assert hardware_of(first) == hardware_of(second)


def test_a_gpu_that_is_named_in_brackets_still_counts():
    first, second = (machine(renderer=f"D3D12 (NVIDIA GeForce RTX {number})") for number in (3060, 4090))
    assert hardware_of(first) != hardware_of(second)


def test_it_says_when_two_runs_were_timed_differently():
    old, new = (results([case("simd", US)], timing=timing) for timing in (1, 2))
    assert "timed differently: OLD called each step from Python" in " ".join(summary(compare(old, new)))
    assert "timed differently" not in " ".join(summary(compare(new, new)))


@pytest.mark.parametrize("recorded", [{"upload": "ring"}, {"method": "blocks, ring"}])
def test_a_named_upload_pairs_with_the_default_that_used_it(recorded):
    default = results([case("simd", US, scenario="draw", extra=recorded)])
    named = results([case("simd", US, scenario="draw", upload=upload) for upload in ("subdata", "ring")])
    assert [change.new.params.upload for change in compare(default, named).changes] == ["ring"]
    assert [change.old.params.upload for change in compare(named, default).changes] == ["ring"]


def test_one_sided_cases_are_listed_and_a_new_failure_trips():
    old = results([case("simd", US), case("numba", US), case("numpy", US)])
    new = results(
        [case("simd", US), case("python", US)],
        failed=[unmeasured("numba", "hung"), unmeasured("compute", "hung")],
    )
    comparison = compare(old, new)
    lost = [loss.case.params for loss in judge(comparison, Gate(10)).lost]
    kernels = [
        [params.kernel for params in cases] for cases in (comparison.only_old, comparison.only_new, lost)
    ]
    assert kernels == [["numpy"], ["python"], ["numba"]]


def test_other_models_and_workloads_are_refused():
    old = results([case("simd", US)])
    with pytest.raises(ResultFileError, match="different models"):
        compare(old, results([case("simd", US, character="other")], characters={"other": character()}))
    with pytest.raises(ResultFileError, match="different workloads"):
        compare(old, results([case("simd", US, influences=8)]))
