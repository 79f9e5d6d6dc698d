"""`pytest --benchmark`: the flag, the cases as parameters, and our part of pytest-benchmark's JSON."""

from functools import cache

import msgspec
import pytest

from harness.errors import InputError
from skin_rigs.errors import ModelError


def pytest_addoption(parser):
    group = parser.getgroup("skinbench")
    group.addoption("--benchmark", action="store_true", help="Time the kernels and write the report.")
    group.addoption("--suite", choices=["quick", "full"], default="quick", help="The cases of --benchmark.")
    group.addoption(
        "--model", metavar="FILE", help="The character of --benchmark. Default: the built-in one."
    )


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    option = config.option
    option.benchmark_save_data = True  # Reports need the samples.
    if not option.benchmark:
        option.benchmark_disable = True
        return
    option.benchmark_only = not option.benchmark_disable
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        config.args = [str(config.rootpath / "benchmarks")]


@cache
def session_of(config):
    from benchmarks.session import Session

    try:
        return Session(config.option.suite, config.option.model)
    except (InputError, ModelError) as error:
        pytest.exit(str(error), returncode=2)


@pytest.fixture
def bench_session(request):
    return session_of(request.config)


def pytest_generate_tests(metafunc):
    if "bench_session" in metafunc.fixturenames:
        cases = [case for group in session_of(metafunc.config).plan.groups() for case in group]
        metafunc.parametrize("case", cases, ids=lambda case: case.params.name)


def _has_run(config):
    return config.option.benchmark and session_of.cache_info().currsize and session_of(config).has_run


@pytest.hookimpl(tryfirst=True)
def pytest_benchmark_generate_machine_info(config):
    from reports.results.result_file import machine_info

    return machine_info(session_of(config).survey.machine) if config.option.benchmark else None


def pytest_benchmark_update_commit_info(config, commit_info):
    for name in set(commit_info) - {
        "id",
        "dirty",
        "time",
    }:  # A folder or a branch may be named after a person.
        commit_info[name] = None


def pytest_benchmark_update_json(config, benchmarks, output_json):
    if _has_run(config):
        results = session_of(config).results
        timed = {
            case.params.name for case in results.benchmarks
        }  # Without the floors, and what failed later.
        output_json["benchmarks"] = [entry for entry in output_json["benchmarks"] if entry["param"] in timed]
        output_json["skinbench"] = msgspec.to_builtins(results.skinbench)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(config, terminalreporter):
    if _has_run(config):
        terminalreporter.write(session_of(config).publish())
