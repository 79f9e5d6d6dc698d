"""Comparisons of made-up runs."""

import numpy as np
import pytest
from msgspec.structs import replace

from reports.analysis.compare import compare, same_probe
from reports.results.result_file import ResultFileError
from tests.reports.made_up import US, case, character, machine, results, unmeasured

SHAPE = 4, 10, 1


def drifting(seconds, slow_share, seed, sensitivity=0.5, **run):
    """A machine that spends a share of its rounds at half speed."""
    random = np.random.default_rng(seed)
    probe = np.where(random.random(SHAPE) < slow_share, 2.0, 1.0)
    samples = seconds * probe**sensitivity * random.lognormal(0, 0.02, SHAPE)
    readings = (probe * random.lognormal(0, 0.01, SHAPE)).ravel().tolist()
    return results([case("simd", samples, extra={"probe_seconds": readings})], **run)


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
def test_drift_is_no_change_and_hides_none(sensitivity):
    quiet, noisy = (drifting(US, share, seed, sensitivity) for seed, share in enumerate((0.1, 0.9)))
    assert not compare(quiet, noisy).trips(10)
    assert not compare(noisy, quiet).trips(10)
    assert compare(noisy, drifting(1.5 * US, 0.1, 2, sensitivity)).trips(10)


def test_drift_that_cannot_be_told_from_a_change_is_inconclusive():
    comparison = compare(drifting(US, 0, 0), drifting(US, 1, 1))
    assert comparison.changes[0].verdict == "inconclusive"
    assert "ran at another speed" in " ".join(comparison.remarks)


def test_the_probe_never_levels_two_machines():
    comparison = compare(drifting(US, 0, 0, 1), drifting(US, 1, 1, 1, machine=machine(processor="Slow CPU")))
    assert comparison.changes[0].ratio == pytest.approx(2, rel=0.03)
    assert comparison.changes[0].verdict == "slower"
    assert list(comparison.differences) == ["Processor"]


def test_the_order_of_json_keys_makes_no_other_machine():
    listed = machine()
    backwards = replace(listed, caches=dict(reversed(listed.caches.items())))
    old, new = (results([case("simd", US)], machine=one) for one in (listed, backwards))
    assert same_probe(old.skinbench, new.skinbench)
    assert not compare(old, new).differences


def test_one_sided_cases_are_listed_and_a_new_failure_trips():
    old = results([case("simd", US), case("numba", US), case("numpy", US)])
    new = results(
        [case("simd", US), case("python", US)],
        failed=[unmeasured("numba", "hung"), unmeasured("compute", "hung")],
    )
    comparison = compare(old, new)
    kernels = [
        [params.kernel for params in cases]
        for cases in (comparison.only_old, comparison.only_new, comparison.trips(10))
    ]
    assert kernels == [["numpy"], ["python"], ["numba"]]


def test_other_models_and_workloads_are_refused():
    old = results([case("simd", US)])
    with pytest.raises(ResultFileError, match="different models"):
        compare(old, results([case("simd", US, character="other")], characters={"other": character()}))
    with pytest.raises(ResultFileError, match="different workloads"):
        compare(old, results([case("simd", US, influences=8)]))
