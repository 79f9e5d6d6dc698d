"""What runs and machines are called."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.wording.facts import machine_facts
from reports.wording.run_names import run_names
from tests.reports.made_up import machine, results


def run(label="", when="2030-01-02T03:04:05+00:00", **hardware):
    return results([], when, label=label, machine=machine(**hardware))


@pytest.mark.parametrize(
    ("runs", "names"),
    [
        ([run()], ["Made-up CPU"]),
        ([run("Mine"), run()], ["Mine", "Made-up CPU"]),
        ([run(processor="A"), run(processor="B")], ["A", "B"]),
        ([run(renderer="Big GPU"), run(renderer="Small GPU")], ["Big GPU", "Small GPU"]),
        ([run(driver="550"), run(driver="560")], ["driver 550", "driver 560"]),
        ([run("CI", processor="A"), run("CI", processor="B")], ["CI, A", "CI, B"]),
        (
            [run(), run(when="2030-01-02T09:30:00+02:00")],
            ["run of 2030-01-02 03:04", "run of 2030-01-02 07:30"],
        ),
        ([run(), run()], ["Made-up CPU (file 1)", "Made-up CPU (file 2)"]),
        (
            [run(processor="A"), run(processor="B", gl=None), run(processor="B")],
            ["A", "B, no GPU", "B, Made-up GL"],
        ),
    ],
)
def test_a_run_is_named_by_its_label_or_by_what_tells_it_apart(runs, names):
    assert run_names(runs) == names


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(st.sampled_from(["", "A", "A (file 2)", "A, B"]), st.sampled_from("AB")), max_size=5)
)
def test_names_are_never_empty_or_shared(labels_and_processors):
    names = run_names([run(label, processor=processor) for label, processor in labels_and_processors])
    assert all(names)
    assert len(set(names)) == len(labels_and_processors)


def test_each_apis_device_is_a_fact():
    facts = machine_facts(machine(gl=None, wgpu="software"))
    assert (facts["Renderer"], facts["Renderer for wgpu"]) == ("no OpenGL", "Made-up GL [software]")
