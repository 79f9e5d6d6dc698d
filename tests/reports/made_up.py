"""Made-up results whose answers are known. None of these figures is a measurement."""

import numpy as np

from reports.results.params import FLOOR, Params
from reports.results.schema import (
    Benchmark,
    Character,
    Device,
    Extra,
    Graphics,
    Machine,
    Probe,
    Profile,
    Results,
    Run,
    Stats,
    Unmeasured,
)

GL_KERNELS = ("vertex-shader", "transform-feedback", "compute")
US = 1e-6


def params(kernel, scenario="skin", vertices=10_000, instances=1, passes=1, character="hero", **options):
    return Params(
        kernel=kernel,
        scenario=scenario,
        vertices=vertices,
        instances=instances,
        passes=passes,
        character=character,
        **options,
    )


def unmeasured(kernel, reason, **keys):
    return Unmeasured(params(kernel, **keys), reason)


def case(kernel, seconds, *, noise=0.005, seed=0, gl="gpu", caller=None, profile=None, extra=None, **keys):
    """`seconds` is one time, which gets seeded noise, or an array of (processes, rounds, samples)."""
    p = params(kernel, **keys)
    if np.ndim(seconds) == 0:
        random = np.random.default_rng([seed, *p.name.encode()])
        seconds = seconds * np.exp(noise * random.standard_normal((5, 4, 3)))
    processes, rounds, _ = np.indices(seconds.shape).reshape(3, -1).tolist()
    data = seconds.ravel().tolist()
    typical = float(np.median(data))
    on_gl = kernel in (*GL_KERNELS, FLOOR)
    spent = data if caller is None else [caller * sample / typical for sample in data]
    fields = {
        "sample_processes": processes,
        "sample_rounds": rounds,
        "caller_seconds": spent,
        "all_cores_seconds": spent,
        "profiles": [Profile(**{"setup": 0.01, "latency": typical} | (profile or {}))],
        "device": Device("Made-up GL", gl) if on_gl else Device("Made-up CPU", "cpu"),
        "error": 1e-7,
        "bytes_moved": 72 * p.vertices * p.instances,
        "stored_bytes": 0 if kernel in ("vertex-shader", FLOOR) else 24 * p.vertices,
    }
    return Benchmark(params=p, stats=Stats(data), extra_info=Extra(**fields | (extra or {})))


def machine(gl="gpu", processor="Made-up CPU", driver="4.6 driver 1", renderer="Made-up GL"):
    graphics = gl and Graphics(renderer=renderer, vendor="Nobody", version=driver, kind=gl, context="egl")
    return Machine(
        processor=processor,
        architecture="x86_64",
        cores=4,
        threads=8,
        caches={"L1": 2**15, "L2": 2**20, "L3": 2**25},
        vector_bits=256,
        memory_bytes=2**34,
        system="Linux",
        graphics=graphics,
        versions={"python": "3.11.0", "numpy": "2.0"},
    )


def character(name="Hero", **fields):
    shape = {"vertices": 10_000, "triangles": 18_000, "bones": 60, "influences": 4}
    return Character(name=name, mean_influences=2.5, bones_per_block=4.0, poses="clip 0", **shape | fields)


def probe(seconds):
    """From an array of (processes, samples)."""
    processes = np.indices(seconds.shape)[0].ravel().tolist()
    elapsed = [float(index) for index in range(seconds.size)]
    return Probe(seconds=seconds.ravel().tolist(), processes=processes, elapsed=elapsed)


def results(cases, when="2030-01-02T03:04:05+00:00", **run):
    defaults = {"format_version": 1, "machine": machine(), "characters": {"hero": character()}}
    floors = [c for c in cases if c.params.kernel == FLOOR]
    timed = [c for c in cases if c.params.kernel != FLOOR]
    return Results(datetime=when, benchmarks=timed, skinbench=Run(floors=floors, **defaults | run))
