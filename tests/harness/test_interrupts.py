import signal

import pytest

from harness.interrupts import exiting_on_interrupt, uninterrupted


@pytest.mark.parametrize(("presses", "is_finished"), [(1, True), (2, False)])
def test_a_first_ctrl_c_waits_for_the_block_and_a_second_does_not(presses, is_finished):
    finished = []

    def work():
        with exiting_on_interrupt(), uninterrupted():
            for _ in range(presses):
                signal.raise_signal(signal.SIGINT)
            finished.append(True)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    try:
        with pytest.raises(SystemExit, match="130"):
            work()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert bool(finished) == is_finished
