"""The verdict on made-up results whose answers are known."""

import pytest

from reports.analysis import roofline
from reports.analysis.ranking import characters_within
from reports.analysis.readings import Readings
from reports.results.params import FLOOR
from reports.results.schema import Bandwidth, Conditions, Probe, Profile
from reports.wording.cautions import cautions
from reports.wording.verdict import verdict
from tests.reports.made_up import US, case, machine, results

SIZES = (1_000, 10_000, 100_000)


def said(cases, **run):
    return "\n".join(verdict(Readings(results(cases, **run))))


def drawn(kernel, caller, gpu, passes=1):
    profiles = [
        Profile(process=number, setup=0, latency=0, gpu=gpu * US * (1 + number / 1000)) for number in range(5)
    ]
    return case(
        kernel,
        max(caller, gpu) * US,
        caller=caller * US,
        extra={"profiles": profiles},
        scenario="draw",
        passes=passes,
    )


def test_the_winner_what_it_spends_and_the_budget():
    text = said([case("simd", 20 * US, noise=0), case("numba", 200 * US), case("vertex-shader", US)])
    assert "simd wins at 20.0 µs a step; simd spends 1 core" in text
    assert "About 100 characters of 10,000 vertices can be skinned in 2 ms with simd" in text


def test_a_character_that_overruns_the_budget_alone():
    assert "Not one character of 10,000 vertices can be skinned in 2 ms" in said([case("simd", 3000 * US)])


@pytest.mark.parametrize(("noise", "other"), [(0.5, 21), (0.0001, 20.2)])
def test_a_difference_within_the_noise_or_negligible_is_a_tie(noise, other):
    assert " tie at" in said([case("simd", 20 * US, noise=noise), case("compute", other * US, noise=noise)])


@pytest.mark.parametrize(
    ("gpu", "words"),
    [
        (50, "the GPU overtakes the best CPU kernel between 10,000 and 100,000 vertices"),
        (900, "is not reached by 100,000 vertices"),
        (1, "already leads the best CPU kernel at 1,000 vertices"),
    ],
)
def test_the_crossover_in_vertices(gpu, words):
    cases = [case("simd", size * 2e-9, vertices=size) for size in SIZES]
    assert words in said(cases + [case("compute", gpu * US, vertices=size) for size in SIZES])


def test_a_software_renderer_wins_nothing():
    cases = [case("simd", 20 * US), case("compute", US, gl="software"), case("simd", US, scenario="draw")]
    text = said(cases, machine=machine("software"))
    assert text.startswith("No GPU was measured")
    assert "compute" not in text
    assert "Draw" not in text


def test_a_draw_has_a_winner_for_each_bound_and_a_crossover_in_passes():
    cases = []
    for passes in (1, 2, 4):
        cases += [
            drawn(FLOOR, 10, 100 * passes, passes),
            drawn("simd", 60, 100 * passes + 1, passes),
            drawn("vertex-shader", 20, 130 * passes, passes),
            drawn("compute", 30, 100 * passes + 80, passes),
        ]
    text = said(cases)
    assert "1 pass, if the frame is CPU-bound: vertex-shader wins, adding 10.0 µs" in text
    assert "4 passes, if the frame is GPU-bound: simd wins" in text
    assert "a pre-pass overtakes the vertex shader between 2 and 4 passes" in text
    assert "compute spends 234 KiB of GPU memory a character" in said(
        [c for c in cases if c.params.kernel != "simd"]
    )


def test_a_draw_that_the_floor_explains_is_geometry_bound():
    assert "GPU-bound: geometry-bound" in said(
        [drawn(FLOOR, 10, 500), drawn("simd", 60, 505), drawn("compute", 30, 510)]
    )


def test_a_case_that_pythons_calls_bound_is_labelled():
    assert "Python's GL calls bound its time" in said(
        [case("compute", 20 * US, profile={"call_overhead": 19 * US})]
    )


def test_it_says_which_sweep_changes_the_winner():
    cases = [case("simd", 20 * US), case("compute", 30 * US)]
    cases += [case("simd", 40 * US, order="shuffled"), case("compute", 30 * US, order="shuffled")]
    text = said(cases)
    assert "rests on authored vertex order, 4 influences, 60 bones" in text
    assert "changes for skin, 10,000 vertices, shuffled order: compute wins" in text


def test_characters_in_a_budget():
    assert [characters_within(seconds, {1: 2.0, 11: 12.0}) for seconds in (1, 7, 24)] == [0, 6, 22]


def test_the_share_of_the_limit():
    copies = [Bandwidth(seconds=[10 * US], device="cpu", bytes_moved=720_000, threads=1)]
    copies += [Bandwidth(seconds=[US], device="cpu", bytes_moved=720_000, threads=8)]
    readings = Readings(results([case("simd", 40 * US, noise=0)], bandwidth=copies))
    assert roofline.share(readings.run, readings.all[0]) == pytest.approx(0.25)


def test_each_warning_has_its_number():
    assert cautions(results([]).skinbench) == []
    state = Conditions(busy_cores=1.5, governor="powersave", on_battery=True, unused_gpus=["Big GPU"])
    run = results(
        [], machine=machine("software"), conditions=state, probe=Probe(seconds=[1, 1, 1.4, 1.4])
    ).skinbench
    for words in ("software renderer", "Big GPU", "1.5 of 8 cores", "powersave", "battery", "drifted by 40%"):
        assert words in " ".join(cautions(run))
