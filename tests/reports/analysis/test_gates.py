"""What trips each gate, and what does not."""

import numpy as np
import pytest

from reports.analysis.changes import change_between
from reports.analysis.compare import compare
from reports.analysis.gates import Gate, judge, judge_races, races
from reports.analysis.readings import Readings
from tests.reports.made_up import US, case, results, unmeasured

MS = 1e-3
TOO_SLOW = (
    "too slow for the time budget: a step {}, past 120 ms; ask for it with --vertices or another axis flag"
)
STEADY = case("simd", US)
OLD = results([STEADY, case("native:mine", 110 * MS)])


def trips(new, old=OLD, percent=10, **flags):
    return judge(compare(old, new), Gate(percent, **flags)).trips


def without_mine(listed_as, reason, step_seconds=None):
    return results([STEADY], **{listed_as: [unmeasured("native:mine", reason, step_seconds)]})


def test_an_unchanged_run_passes_every_flag():
    assert not trips(OLD, missing=True, inconclusive=True)


@pytest.mark.parametrize(
    ("listed_as", "reason"),
    [
        ("skipped", TOO_SLOW.format("took 1.20 s")),
        ("skipped", TOO_SLOW.format("took 1,100 s")),
        ("skipped", TOO_SLOW.format("would take about 400 ms")),
        ("skipped", "too slow for the time budget"),
        ("skipped", "the library declined this mesh"),
        ("skipped", "too large for the memory: it needs about 9 GiB, and 2 GiB is available"),
        ("not_applicable", "native:mine does not do tangents"),
        ("failed", "vertex 10 is wrong"),
    ],
)
def test_a_case_that_lost_its_time_trips(listed_as, reason):
    assert trips(without_mine(listed_as, reason))


def test_it_trips_even_when_no_case_is_left():
    assert trips(results([], skipped=[unmeasured("simd", TOO_SLOW.format("took 1.20 s"))]))


@pytest.mark.parametrize("figure", ["took 125 ms", "would take about 131 ms"])
def test_crossing_a_suites_limit_within_the_noise_trips_only_when_asked(figure):
    new = without_mine("skipped", TOO_SLOW.format(figure))
    assert not trips(new)
    assert trips(new, missing=True)
    assert trips(new, inconclusive=True)


def test_a_skips_own_figure_goes_before_its_words():
    assert not trips(without_mine("skipped", "too slow", 125 * MS))
    assert trips(without_mine("skipped", "too slow", 1250 * MS))


def test_a_default_upload_that_is_now_skipped_is_held_to_the_named_one():
    old = results([STEADY, case("simd", US, scenario="draw", upload="ring")])
    assert trips(results([STEADY], skipped=[unmeasured("simd", "declined", scenario="draw")]), old)


@pytest.mark.parametrize("finished", [[], [STEADY], OLD.benchmarks])
def test_an_interrupted_run_trips_on_either_side(finished):
    assert trips(results(finished, complete=False))
    assert trips(OLD, results(finished, complete=False))


@pytest.mark.parametrize("new", [results([STEADY]), without_mine("left_out", "the suite leaves it out")])
def test_a_chosen_subset_passes_unless_missing_cases_fail(new):
    assert not trips(new, inconclusive=True)
    assert trips(new, missing=True)
    assert trips(new, percent=None, missing=True)
    assert not trips(OLD, new, missing=True)


@pytest.mark.parametrize("percent", [10, None])
def test_noise_trips_only_when_asked(percent):
    old, new = (results([case("simd", US, noise=0.8, seed=seed)]) for seed in (0, 1))
    assert not trips(new, old, percent)
    assert trips(new, old, percent, inconclusive=True)


def raced(more_work, seed):
    """Both kernels feel a drift of 35%, and each has 2% of noise of its own in a round."""
    random = np.random.default_rng(seed)
    drift = random.lognormal(0, 0.3, (4, 1, 1)) * random.lognormal(0, 0.2, (4, 20, 1))
    times = {"native:old": US, "native:new": US * (1 + more_work)}
    cases = [
        case(name, time * drift * random.lognormal(0, 0.02, drift.shape)) for name, time in times.items()
    ]
    return Readings(results(cases, baseline="native:old"))


def test_shared_rounds_find_7_percent_under_heavy_drift():
    assert not any(judge_races(raced(0, seed), 3).trips for seed in range(40))
    assert sum(judge_races(raced(0.07, seed), 3).trips for seed in range(20)) >= 18
    (race,) = races(raced(0.07, 0))
    assert 1.04 < race.ratio.low < 1.07 < race.ratio.high < 1.10


def test_a_faster_kernel_passes_the_baseline():
    assert not judge_races(raced(-0.5, 0), 3).trips


@pytest.mark.parametrize(
    ("listed_as", "kernel", "reason", "expected"),
    [
        ("skipped", "native:new", TOO_SLOW.format("took 1.20 s"), True),
        ("skipped", "native:new", TOO_SLOW.format("took 121 ms"), False),
        ("skipped", "native:new", "the library declined this mesh", True),
        ("failed", "native:new", "crashed", True),
        ("not_applicable", "native:new", "native:new does not do tangents", True),
        ("not_applicable", "vertex-shader", "it stores nothing to read back", False),
    ],
)
def test_a_kernel_with_no_time_beside_a_timed_baseline(listed_as, kernel, reason, expected):
    cases = [case("native:old", 110 * MS), STEADY]
    run = results(cases, baseline="native:old", **{listed_as: [unmeasured(kernel, reason)]})
    assert judge_races(Readings(run), 3).trips == expected


@pytest.mark.parametrize("timed", ["native:old", "native:new"])
def test_a_gate_that_compared_nothing_trips(timed):
    assert judge_races(Readings(results([case(timed, US)], baseline="native:old")), 3).trips


def test_each_upload_is_held_to_the_baselines_own():
    steps = {"ring": US, "subdata": 2 * US}
    cases = [
        case(kernel, step, scenario="draw", upload=upload)
        for kernel in ("native:old", "native:new")
        for upload, step in steps.items()
    ]
    assert not judge_races(Readings(results(cases, baseline="native:old")), 3).trips


def test_a_fivefold_slowdown_shows_among_a_suites_noisy_cases():
    random = np.random.default_rng(0)

    def reading(seconds):
        return Readings(results([case("simd", seconds * random.lognormal(0, 0.1, (3, 1, 1)))])).all[0]

    changes = [change_between(reading(US), reading(5 * US), 150, level=False) for _ in range(200)]
    assert np.mean([change.low > 1.1 for change in changes]) > 0.9
