"""Recorded calls reach C functions with their arguments, in order."""

import ctypes
import time

import numpy as np
import pytest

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


def test_what_python_raises_ends_the_replay():
    calls, seen = CallList(), []
    calls.call_python(lambda: 1 / 0)
    calls.call_python(lambda: seen.append(1))
    calls.end_step()
    with pytest.raises(ZeroDivisionError):
        calls.run(5)
    assert not seen
