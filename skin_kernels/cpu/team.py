"""Threads that share each step, woken and joined by compiled code.

They are our own, not OpenMP's: they sleep between steps, and the caller works too and never waits for a helper
that has not begun. Threads and locks come from Python's C library, which has them on every system and needs no
interpreter for them.
"""

import ctypes
import os
import weakref
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import aligned_zeros
from skin_kernels.cpu.compiled import STEP_ARGUMENTS
from skin_kernels.cpu.jit.flow import Variable, as_long_as, loop, when
from skin_kernels.cpu.jit.functions import call, compiled
from skin_kernels.cpu.jit.memory import Array, Struct, fields
from skin_kernels.cpu.jit.values import Operand, Value
from skin_kernels.cpu.placement import keep_away_from_caller, lend_callers_core, new_placement
from skin_kernels.kernel import KernelUnavailable
from skin_kernels.replay.call_list import address_of

PATIENCE_MICROSECONDS = 200  # A helper that takes longer over its last task has lost its core.
SPINS = 1000  # Tries before the caller sleeps. They last about as long as a task, and waking takes longer.
_FOREVER = -1
_NO_ORDER, _WORK, _STOP = range(3)
_ORDER, _IS_SIGNALLED = range(2)  # The words of a helper's mailbox.
_NO_THREAD = ctypes.c_ulong(-1).value


class _Plan(NamedTuple):
    work: Any
    own_share: Any
    arguments: Any  # Of the step under way, after the state.
    counters: Any
    counter_words: Any
    helper_count: Any  # An array of one, which falls to 0 when the helpers are gone.
    helpers: Any  # Their addresses.
    threads: Any
    placement: Any
    spins: Any
    patience: Any


class _Helper(NamedTuple):
    plan: Any
    share: Any
    mailbox: Any
    wake: Any  # Locks that are held at rest. Releasing one lets the other side go on.
    done: Any


class Team:
    """`function` is a step that calls the step `work` with each of `shares` as its state, a thread for each.

    `work` must do whatever the other threads have not taken. `counters` are zeroed before each step.
    """

    def __init__(self, work: int, shares: Sequence[Struct], counters: NDArray[np.int64]) -> None:
        self.function, serve, dismiss = _functions()
        addresses, threads = np.zeros((2, len(shares) - 1), np.uint64)
        self._helper_count = np.zeros(1, np.int64)
        self._plan = Struct(
            _Plan(
                work=work,
                own_share=shares[0],
                arguments=aligned_zeros((STEP_ARGUMENTS,), np.int64),
                counters=counters,
                counter_words=counters.size,
                helper_count=self._helper_count,
                helpers=addresses,
                threads=threads,
                placement=new_placement(),
                spins=SPINS,
                patience=PATIENCE_MICROSECONDS,
            )
        )
        self.state = self._plan.address
        helpers: list[Struct] = []
        self.close = weakref.finalize(self, _close, dismiss, self._plan, helpers)
        _TEAMS.add(self)
        start = _python("start_new_thread", ctypes.c_ulong, arguments=2)
        for number, share in enumerate(shares[1:]):
            mailbox = aligned_zeros((2,), np.int64)
            helpers.append(Struct(_Helper(self._plan, share, mailbox, _held_lock(), _held_lock())))
            addresses[number] = helpers[-1].address
            threads[number] = start(serve, helpers[-1].address)
            if threads[number] == _NO_THREAD:
                self.close()
                raise KernelUnavailable(f"the system refuses {len(shares)} threads; ask for fewer")
            self._helper_count[0] += 1

    @property
    def threads(self) -> int:
        return 1 + int(self._helper_count[0])


def _close(dismiss: int, plan: Struct, helpers: list[Struct]) -> None:
    if plan.values.helper_count[0]:
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(dismiss)(plan.address)
        for helper in helpers:
            for lock in (helper.values.wake, helper.values.done):
                _python("free_lock", None, arguments=1)(lock)


def _forget_helpers() -> None:
    """A forked child has none of them, so there the caller does all the work."""
    for team in _TEAMS:
        team._helper_count[0] = 0


_TEAMS: weakref.WeakSet[Team] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_helpers)


def _python(name: str, result: Any = None, arguments: int = 0) -> Any:
    return ctypes.PYFUNCTYPE(result, *[ctypes.c_void_p] * arguments)((f"PyThread_{name}", ctypes.pythonapi))


def _held_lock() -> int:
    lock = _python("allocate_lock", ctypes.c_void_p)()
    _python("acquire_lock", ctypes.c_int, arguments=2)(lock, 0)
    return lock


@cache
def _functions() -> tuple[int, int, int]:
    return compiled(_step, STEP_ARGUMENTS), compiled(_serve, 1), compiled(_dismiss, 1)


def _step(state: Value, *arguments: Value) -> None:
    plan = fields(_Plan, state)
    for place, argument in enumerate(arguments):
        Array(plan.arguments, np.int64)[place] = argument
    for word in loop(0, plan.counter_words):
        Array(plan.counters, np.int64)[word] = 0
    keep_away_from_caller(plan.placement, (thread for _, thread in _helpers(plan)))
    for helper, _ in _helpers(plan):
        _give_order(helper, _WORK)
    call(plan.work, plan.own_share, *arguments)
    for helper, thread in _helpers(plan):
        # Whoever empties the mailbox first has the order: either the helper works, or it is let off.
        with when(Array(helper.mailbox, np.int64).exchange(_ORDER, _NO_ORDER).equals(_NO_ORDER)):
            _await(plan, helper, thread)


def _await(plan: _Plan, helper: _Helper, thread: Value) -> None:
    is_done, tries = Variable(0), Variable(0)
    for _ in as_long_as(lambda: is_done.get().equals(0) & (tries.get() < plan.spins)):
        is_done.set(_acquire(helper.done, 0))
        tries.set(tries.get() + 1)
    with when(is_done.get().equals(0)), when(_acquire(helper.done, plan.patience).equals(0)):
        lend_callers_core(plan.placement, thread)
        _acquire(helper.done, _FOREVER)


def _serve(address: Value) -> None:
    helper, order = fields(_Helper, address), Variable(_NO_ORDER)
    plan, mailbox = fields(_Plan, helper.plan), Array(helper.mailbox, np.int64)
    for _ in as_long_as(lambda: order.get().differs(_STOP)):
        _acquire(helper.wake, _FOREVER)
        mailbox.exchange(_IS_SIGNALLED, 0)
        order.set(mailbox.exchange(_ORDER, _NO_ORDER))
        with when(order.get().equals(_WORK)):
            arguments = Array(plan.arguments, np.int64)
            call(plan.work, helper.share, *(arguments[place] for place in range(STEP_ARGUMENTS - 1)))
        with when(order.get().differs(_NO_ORDER)):
            _release(helper.done)


def _dismiss(state: Value) -> None:
    plan = fields(_Plan, state)
    for helper, _ in _helpers(plan):
        _give_order(helper, _STOP)
        _acquire(helper.done, _FOREVER)
    Array(plan.helper_count, np.int64)[0] = 0


def _helpers(plan: _Plan) -> Iterator[tuple[_Helper, Value]]:
    """A loop over the helpers and their threads."""
    for number in loop(0, Array(plan.helper_count, np.int64)[0]):
        yield fields(_Helper, Array(plan.helpers, np.int64)[number]), Array(plan.threads, np.int64)[number]


def _give_order(helper: _Helper, order: int) -> None:
    mailbox = Array(helper.mailbox, np.int64)
    mailbox.exchange(_ORDER, order)
    with when(mailbox.exchange(_IS_SIGNALLED, 1).equals(0)):  # A lock must not be released twice.
        _release(helper.wake)


def _acquire(lock: Value, microseconds: Operand) -> Value:
    """1 if it was acquired in that time, else 0."""
    return call(address_of(_python("acquire_lock_timed")), lock, microseconds, 0)


def _release(lock: Value) -> None:
    call(address_of(_python("release_lock")), lock)
