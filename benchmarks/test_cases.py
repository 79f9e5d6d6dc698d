"""The harness's cases, timed by pytest-benchmark."""

import msgspec

from harness.scenarios.sampling import GPU_WARM_UP_SECONDS
from harness.scenarios.verified_case import evictor


def test_case(benchmark, bench_session, case):
    benchmark.params = msgspec.to_builtins(case.params)
    benchmark.group = case.params.describe()
    with bench_session.trial(case) as trial:
        scenario, poses = trial.scenario, trial.stream.poses

        def step():
            scenario.step(next(poses))

        def evict():
            evictor()()

        trial.stream.round(GPU_WARM_UP_SECONDS if scenario.renderer == "gpu" else 0)
        if case.params.cache == "cold":
            benchmark.pedantic(step, setup=evict, rounds=20)
        else:
            benchmark(step)
        scenario.finish()
        extra = trial.conclude(0, bench_session.survey.machine.processor)
        benchmark.extra_info.update(msgspec.to_builtins(extra))
        if benchmark.stats:
            bench_session.record.add_plain(case.params, benchmark.stats.stats.data, extra)
