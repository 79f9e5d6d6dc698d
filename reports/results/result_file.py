"""Reading and writing the result file."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from reports.results.atomic import replace_file
from reports.results.older_files import upgrade
from reports.results.params import Params
from reports.results.schema import FORMAT_VERSION, Benchmark, Machine, Results

MAX_BYTES = 64 * 2**20
PYTEST_BENCHMARK_LAYOUT = "5.1.0"  # The version of pytest-benchmark whose JSON `save` follows.


class ResultFileError(ValueError):
    """Result files that cannot be used. The message names the cause."""


def load(path: str | Path) -> Results:
    """Read and check a file that `save` or `pytest --benchmark` wrote."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        return _parse(content)
    except OSError as error:
        raise ResultFileError(f"{path}: cannot be read: {error.strerror}") from error
    except ResultFileError as error:
        raise ResultFileError(f"{path}: {error}") from error


def save(results: Results, path: str | Path) -> None:
    """Replace the file in one step. On `OSError`, such as a full disk, the earlier file stays as it was."""
    document = {
        "machine_info": machine_info(results.skinbench.machine),
        "commit_info": {"id": "unversioned", "dirty": False, "project": "skinbench"},
        "benchmarks": [_entry(benchmark) for benchmark in results.benchmarks],
        "datetime": results.datetime,
        "version": PYTEST_BENCHMARK_LAYOUT,
        "skinbench": results.skinbench,
    }
    replace_file(Path(path), msgspec.json.encode(document))


def machine_info(machine: Machine) -> dict[str, Any]:
    """pytest-benchmark's `machine_info`, with no host name and no reading that changes between runs."""
    return {
        "processor": machine.processor,
        "machine": machine.architecture,
        "system": machine.system,
        "python_version": {name.lower(): v for name, v in machine.versions.items()}.get("python", ""),
        "cpu": {"brand_raw": machine.processor, "count": machine.threads},
        "renderer": machine.graphics.renderer if machine.graphics else None,
    }


def _parse(content: bytes) -> Results:
    if len(content) > MAX_BYTES:
        raise ResultFileError(f"larger than the {MAX_BYTES >> 20} MiB that a result file may have")
    try:
        document = msgspec.json.decode(content.removeprefix(BOM_UTF8))
    except (ValueError, RecursionError) as error:
        raise ResultFileError(f"damaged, or not JSON: {error}") from error
    run = document.get("skinbench") if isinstance(document, dict) else None
    if not isinstance(run, dict):
        raise ResultFileError("not a skinbench result file: it has no `skinbench` object")
    version = run.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ResultFileError(
            f"format version {version} is newer than the {FORMAT_VERSION} that this skinbench reads; "
            "upgrade skinbench"
        )
    if version != FORMAT_VERSION:
        raise ResultFileError("damaged: `skinbench.format_version` is no known version")
    lists = [run.get(key) for key in ("floors", "skipped", "not_applicable", "left_out", "failed")]
    for cases in (document.get("benchmarks"), *lists):
        for case in cases if isinstance(cases, list) else ():
            if isinstance(case, dict) and isinstance(case.get("params"), dict):
                case["params"] = _known_params(case["params"])
    try:
        results = msgspec.convert(document, Results)
        _check(results)
        upgrade(results, document)
    except ValueError as error:
        remedy = "; under pytest, add --benchmark-save-data" if "field `data`" in str(error) else ""
        raise ResultFileError(f"damaged: {error}{remedy}") from error
    return results


def _known_params(params: dict[str, Any]) -> dict[str, Any]:
    """A case's params, with unknown keys folded into one. They may change the work, so they must stay."""
    known = {"instances": 1, "passes": 1} | params
    if others := sorted(params.keys() - Params.__struct_fields__):
        known["unknown"] = msgspec.json.encode({key: params[key] for key in others}, order="sorted").decode()
    return known


def _check(results: Results) -> None:
    """Raise `ValueError` for impossible content that the schema's types cannot rule out."""
    datetime.fromisoformat(results.datetime)
    run = results.skinbench
    seen = set()
    for case in (*results.benchmarks, *run.floors):
        if case.params in seen:
            raise ValueError(f"the case {case.params.name!r} appears twice")
        seen.add(case.params)
        extra = case.extra_info
        lists = extra.sample_processes, extra.sample_rounds, extra.caller_seconds, extra.all_cores_seconds
        _check_parallel(repr(case.params.name), case.stats.data, *lists, extra.probe_seconds)
    for series in (*run.posing, *run.bandwidth, run.probe):
        _check_parallel(type(series).__name__.lower(), series.seconds, series.processes)
    _check_parallel("probe", run.probe.seconds, run.probe.elapsed)


def _check_parallel(name: str, samples: Sequence[float], *lists: Sequence[float]) -> None:
    for values in lists:
        if values and len(values) != len(samples):
            raise ValueError(f"{name} has {len(samples)} samples, but a list of {len(values)} beside them")


def _entry(benchmark: Benchmark) -> dict[str, Any]:
    name = benchmark.params.name
    return {
        "group": None,
        "name": f"test_case[{name}]",
        "fullname": f"benchmarks/test_cases.py::test_case[{name}]",
        "params": benchmark.params,
        "param": name,
        "extra_info": benchmark.extra_info,
        "options": {"timer": "perf_counter"},
        "stats": _summary(benchmark.stats.data),
    }


def _summary(data: list[float]) -> dict[str, Any]:
    """pytest-benchmark's summary fields. Only its own tools read them."""
    from pytest_benchmark.stats import Stats  # Not at the top: workers import this module, and never save.

    stats = Stats()
    stats.data = data
    return {**stats.as_dict(), "data": data, "iterations": 1}
