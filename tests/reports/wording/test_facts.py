from reports.wording.facts import machine_facts, run_names
from tests.reports.made_up import machine, results


def test_runs_are_told_apart_by_their_gpus_or_else_by_number():
    big, small = (results([], machine=machine(renderer=name)) for name in ("Big GPU", "Small GPU"))
    assert run_names([big, small]) == ["Made-up CPU with Big GPU", "Made-up CPU with Small GPU"]
    assert run_names([big, big]) == ["1. Made-up CPU", "2. Made-up CPU"]


def test_each_apis_device_is_a_fact():
    facts = machine_facts(machine(gl=None, wgpu="software"))
    assert (facts["Renderer"], facts["Renderer for wgpu"]) == ("no OpenGL", "Made-up GL [software]")
