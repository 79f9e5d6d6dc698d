"""`pytest --benchmark`: the flags, the cases as parameters, and our part of pytest-benchmark's JSON.

The wheel holds this file and its two neighbours as `skinbench_pytest`, so they import each other relatively.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pytest

from harness.errors import ExitStatus, InputError
from reports.results.params import AXES
from reports.results.result_file import machine_info

if TYPE_CHECKING:
    from .session import Session

_SESSION = pytest.StashKey["Session"]()
_KEPT_OF_COMMIT = {"id", "dirty", "time"}  # A folder or a branch may be named after a person.
# Each flag's metavar and help. The first take one value, and the values of the others add up.
_SINGLE_FLAGS = {
    "suite": ("NAME", "quick (the default) or full. Any axis flag replaces the suite."),
    "scene": ("FILE", "A scene file, or street for the standard scene."),
    "model": ("FILE", "Your own character. Default: the built-in one."),
    "clip": ("INDEX|NAME", "A clip's index or name."),
    "gpu": ("INDEX|NAME", "A GPU from the list of `skinbench doctor`."),
    "backend": ("NAME", "For wgpu: vulkan, metal or d3d12."),
}
_LIST_FLAGS = {
    "kernels": ("A,B", "Kernels to time, as for `skinbench run`, such as simd,native:FILE. Default: all."),
    "clips": ("FILE", "A file of further clips for the model."),
    "meshes": ("PATTERN", "Keep only the meshes whose names match."),
    **{axis.flag: (axis.metavar, f"Axis: {axis.help}") for axis in AXES},
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("skinbench")
    group.addoption("--benchmark", action="store_true", help="Time the kernels and write the report.")
    for flag, (metavar, text) in (_SINGLE_FLAGS | _LIST_FLAGS).items():
        group.addoption(f"--{flag}", action="append", metavar=metavar, help=text.replace("%", "%%"))
    group.addoption("--attachments", action="store_true", help="Add the rigid meshes under bones.")
    group.addoption(  # pytest-timeout has taken --timeout.
        "--case-timeout",
        type=float,
        metavar="SECONDS",
        help="Skip a case that would take longer. Default: 120.",
    )


def _run_flags(config: pytest.Config) -> dict[str, Any]:
    """The options by the names of `skinbench run`'s parameters."""
    flags = {flag.replace("-", "_"): config.getoption(f"--{flag}") for flag in [*_LIST_FLAGS, "attachments"]}
    for flag in _SINGLE_FLAGS:
        flags[flag], *others = config.getoption(f"--{flag}") or [None]
        if others:
            raise InputError(f"--{flag} is given {1 + len(others)} times, and takes one value; give it once")
    return flags | {"timeout": config.option.case_timeout}


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    option.benchmark_save_data = True  # Reports need the samples.
    if not option.benchmark:
        option.benchmark_disable = True
        return
    option.benchmark_only = not (option.benchmark_disable or option.benchmark_skip)
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        config.args = [str(Path(__file__).with_name("test_cases.py"))]


def pytest_sessionstart(session: pytest.Session) -> None:
    if session.config.option.benchmark:
        _session_of(session.config)  # Here, bad input gets its message alone.


def _session_of(config: pytest.Config) -> "Session":
    from skin_rigs import ModelError

    from .session import Session  # Plain pytest has no need of the harness.

    if _SESSION not in config.stash:
        try:
            config.stash[_SESSION] = Session(_run_flags(config))
        except (InputError, ModelError) as error:
            pytest.exit(str(error), returncode=ExitStatus.BAD_INPUT)
    return config.stash[_SESSION]


def _timed_session(config: pytest.Config) -> "Session | None":
    session = config.stash.get(_SESSION, None)
    return session if session and session.has_timed else None


@pytest.fixture
def skinning_session(request: pytest.FixtureRequest) -> "Session":
    return _session_of(request.config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "skinning_session" in metafunc.fixturenames:
        cases = [case for race in _session_of(metafunc.config).prepared.plan.races for case in race]
        metafunc.parametrize("case", cases, ids=lambda case: case.params.name)


def pytest_collection_finish(session: pytest.Session) -> None:
    if _SESSION in session.config.stash:
        ours = [item for item in session.items if "skinning_session" in getattr(item, "fixturenames", ())]
        session.config.stash[_SESSION].cases_left = len(ours)


def pytest_report_collectionfinish(config: pytest.Config) -> list[str]:
    notes = config.stash[_SESSION].notes if _SESSION in config.stash else []
    return [f"Note: {note}" for note in notes]


@pytest.hookimpl(tryfirst=True)
def pytest_benchmark_generate_machine_info(config: pytest.Config) -> dict[str, Any] | None:
    return machine_info(_session_of(config).prepared.inventory.machine) if config.option.benchmark else None


def pytest_benchmark_update_commit_info(commit_info: dict[str, Any]) -> None:
    for name in commit_info.keys() - _KEPT_OF_COMMIT:
        commit_info[name] = None


def pytest_benchmark_update_json(config: pytest.Config, output_json: dict[str, Any]) -> None:
    if session := _timed_session(config):
        # The floors have a list of their own.
        timed = {case.params.name for case in session.results.benchmarks}
        output_json["benchmarks"] = [entry for entry in output_json["benchmarks"] if entry["param"] in timed]
        output_json["skinbench"] = msgspec.to_builtins(session.results.skinbench)


@pytest.hookimpl(wrapper=True)
def pytest_terminal_summary(config: pytest.Config, terminalreporter: Any) -> Any:
    try:
        return (yield)
    finally:  # Also when --benchmark-compare-fail has tripped.
        if session := _timed_session(config):
            terminalreporter.write(session.publish())
