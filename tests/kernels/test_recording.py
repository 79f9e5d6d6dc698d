"""Recorded calls reach C functions with their arguments, in order."""

import ctypes
import time

import numpy as np
import pytest

from skin_kernels.replay import call_list
from skin_kernels.replay.call_list import CallList, Cell, Stage, address_of


def c_function(calls, body, arguments):
    return address_of(calls.keep(ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * arguments)(body)))


def test_eight_arguments_of_every_kind_arrive():
    calls, seen, array = CallList(), [], np.zeros(1)
    calls.call(
        c_function(calls, lambda *words: seen.append(words) or 0, 8),
        -1,
        2**40,
        None,
        array,
        Cell(5),
        True,
        2**64 - 2,
        8,
    )
    calls.end_step()
    calls.run()
    assert seen == [(-1, 2**40, 0, array.ctypes.data, 5, 1, -2, 8)]
    with pytest.raises(ValueError, match="up to 8"):
        calls.call(0, *range(9))


def test_a_result_feeds_later_calls_and_an_empty_cell_leaves_them_out():
    calls, cell, seen = CallList(), Cell(), []
    calls.call(c_function(calls, lambda word: seen.append(word) or 0, 1), cell)
    calls.call(c_function(calls, lambda: 10 + len(seen), 0), result=cell)
    calls.end_step()
    calls.run(3)
    assert seen == [10, 11]


def test_steps_cycle_across_runs_and_stages_can_be_left_out():
    calls, seen = CallList(), []
    for name in "abc":
        with calls.stage(Stage.SKIN):
            calls.call_python(lambda name=name: seen.append(name.upper()))
        calls.call_python(lambda name=name: seen.append(name))
        calls.end_step()
    calls.run(2)
    assert len(calls.run(1, 2, without=[Stage.SKIN]).wall) == 2
    assert ("".join(seen), calls.last_turn) == ("AaBbca", 0)


def test_the_clock_agrees_with_pythons_and_counts_waits_apart():
    calls = CallList()
    calls.call_python(lambda: time.sleep(0.01))
    with calls.waiting():
        calls.call_python(lambda: time.sleep(0.02))
    calls.end_step()
    start = time.perf_counter()
    times = calls.run()
    assert 0.015 < times.waited[0] < times.wall[0] - 0.005 < time.perf_counter() - start


def test_the_last_try_of_a_poll_is_the_callers_work():
    """A driver frees a finished step's memory in it."""
    calls, tries = CallList(), [(0.01, 7), (0.01, 7), (0.03, 0)]

    def poll():
        seconds, answer = tries.pop(0)
        time.sleep(seconds)
        return answer

    calls.poll(c_function(calls, poll, 0), pending=7)
    calls.end_step()
    times = calls.run()
    assert not tries
    assert 0.019 < times.waited[0] < times.wall[0] - 0.029


def test_a_poll_ends_at_its_deadline_but_not_for_one_pause_of_the_process(monkeypatch):
    monkeypatch.setattr(call_list, "DEADLINE_SECONDS", 0.04)
    calls, pauses, given_up = CallList(), [], []

    def poll():
        time.sleep(pauses.pop() if pauses else 0)
        return bool(pauses)

    calls.poll(c_function(calls, poll, 0), pending=1, at_deadline=lambda: given_up.append(True))
    calls.end_step()
    pauses[:] = [0, 0, 0.1]
    calls.run()
    assert not given_up
    pauses[:] = [0.005] * 100
    with pytest.raises(call_list.GpuTimeout):
        calls.run()
    assert given_up
    assert len(pauses) >= 90


def test_a_run_without_waits_keeps_only_those_that_later_calls_need():
    calls, seen = CallList(), []
    with calls.waiting():
        calls.call_python(lambda: seen.append("blocking"))
    calls.poll(c_function(calls, lambda: seen.append("pacing") or 0, 0), pending=1, is_pacing=True)
    calls.poll(c_function(calls, lambda: seen.append("needed") or 0, 0), pending=1)
    calls.call_python(lambda: seen.append("never"), when=Cell())
    calls.end_step()
    calls.run(waits=False)
    calls.run()
    assert seen == ["needed", "blocking", "pacing", "needed"]


def test_what_python_raises_ends_the_replay():
    calls, seen = CallList(), []
    calls.call_python(lambda: 1 / 0)
    calls.call_python(lambda: seen.append(1))
    calls.end_step()
    with pytest.raises(ZeroDivisionError):
        calls.run(5)
    assert not seen
