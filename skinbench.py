"""The `skinbench` command's entry point. Importing it changes nothing, and takes no time."""

import _thread
import atexit
import os
import signal
import sys

_INTERRUPTED = 130
_RETRY_SECONDS = 0.01


def main() -> None:
    interrupts: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = _repeat_lost_interrupt
        _import_own_packages()
        from harness.cli.app import run_command_line

        run_command_line()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception:
        if interrupts:  # A library that is interrupted as it loads may raise an error of its own.
            sys.exit(_INTERRUPTED)
        raise
    finally:
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)  # Spares the libraries' clean-up.


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C that meets a finalizer or a callback cannot be raised there."""
    if unraisable.exc_type is KeyboardInterrupt:
        import threading

        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


def _import_own_packages() -> None:
    """Users have modules of these names too, in the working folder or on PYTHONPATH. Ours lie beside this file."""
    sys.path.insert(0, os.path.dirname(__file__))  # noqa: PTH120
    import harness  # noqa: F401
    import reports  # noqa: F401

    del sys.path[0]


if __name__ == "__main__":
    main()
