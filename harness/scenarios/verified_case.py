"""One case, set up and verified. `skinbench run` and `pytest --benchmark` both time these."""

import re
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from statistics import median

from harness.case import Case
from harness.character.workload import POSES, Workload
from harness.draw.apis import apis
from harness.errors import WrongResult
from harness.scenarios.assembly import kernel_for, recorded, sampler_for, scenario_for
from harness.scenarios.drawing import Draw
from harness.scenarios.sampling import Round
from harness.verify.checking import Checking
from harness.verify.moving_poses import MovingPoses
from harness.verify.verifier import Verifier
from reports.results.schema import Device, Measurements, Profile
from skin_kernels import CpuKernel
from skin_kernels.kernel import Choices
from skin_kernels.replay.call_list import Stage

_DETAIL_SECONDS, _MOST_REPEATS = 0.005, 15  # For a lone step's latency, and for each stage.
_MOST_REPEATED_STEPS = 128
# A kernel that takes a repeated pose this many times as fast as any new one has not skinned it again.
_CACHED_SPEED, _FEWEST_REPEATS_TO_TELL = 3.0, 5


class VerifiedCase:
    """Making one raises `KernelUnavailable` for a skip, and anything else for a failure."""

    def __init__(self, case: Case, workload: Workload, checking: Checking) -> None:
        self._case, self._workload, self._checking = case, workload, checking
        self._poses = MovingPoses(workload)
        name = re.sub(r"[^\w=+-]", "_", case.params.name)
        evidence = checking.evidence and checking.evidence / f"wrong-{name}.npz"
        may_renormalise = bool(case.spec and case.spec.may_renormalise)
        self._verifier = Verifier(workload, self._poses, may_renormalise, evidence)
        self._driver_messages: list[str] = []
        with ExitStack() as stack:
            if case.api:  # A driver says where a buffer lives as it is made and first used.
                device = apis()[case.api].device_class().open()
                self._driver_messages = device.messages_during(partial(self._set_up, stack))
            else:
                self._set_up(stack)
            # These also fill the rest of a ring, whose parts are drawn while the GPU alone is timed.
            self._fresh_seconds += [self._sampler.lone_step() for _ in range(2 if case.api else 1)]
            self.step_seconds = min(self._fresh_seconds)
            self.close = stack.pop_all().close

    def _set_up(self, stack: ExitStack) -> None:
        """Up to the second step. The first finds its outputs unwritten, and the second finds the first's."""
        start = time.perf_counter()
        self.kernel = kernel_for(self._case, self._workload, stack)
        self.scenario = scenario_for(self._case, self.kernel, self._workload, stack)
        stack.callback(self._drain)
        self._setup_seconds = time.perf_counter() - start
        self.scenario.mark_unwritten()
        self.calls = recorded(self.scenario, self._poses)
        self._sampler = sampler_for(self._case, self.scenario, self.calls)
        self._setup_seconds += self._sampler.lone_step()
        check = self._verifier.spot_check if self._checking.is_brief else self._verifier.check
        self._verify(check)
        self._fresh_seconds = [self._sampler.lone_step()]  # Of steps in poses that were new.
        self._verify(check)
        if not self._checking.is_brief:
            self._check_image()
        self._first_nudges = self._poses.nudges.copy()

    def round(self, seconds: float) -> Round:
        """Its last step is checked."""
        taken = self._sampler.round(seconds)
        self._fresh_seconds += [sample.wall for sample in taken.samples]
        self._verify(self._verifier.spot_check)
        return taken

    def take_steps(self, count: int) -> None:
        """For another timer. The stream stays full."""
        self.calls.run(count)

    def check_last_step(self) -> None:
        self.scenario.finish()
        self._verify(self._verifier.check)

    def conclude(self, process: int, processor: str, loading: float | None = None) -> Measurements:
        """Check further, since a kernel may go wrong with time, and tell all but the samples."""
        self.check_last_step()
        repeats = max(1, min(_MOST_REPEATS, int(_DETAIL_SECONDS / self.step_seconds)))
        latencies = [self._sampler.lone_step() for _ in range(repeats)]
        self._fresh_seconds += latencies
        self._check_repeated_steps()
        device = self.scenario.device
        # A software renderer's steps are slow and its details say little, so it gives them once.
        is_detailed = device is not None and (process == 0 or not device.adapter.is_software)
        self._check_image()
        extra = self._description(processor)
        if device and process == 0:
            extra.driver_messages = self._driver_messages
            extra.shader_runs_per_vertex = self._shader_runs_per_vertex()
        stages = self._stage_seconds(repeats) if is_detailed else {}
        extra.profiles = [
            Profile(
                process=process,
                loading=loading,
                setup=self._setup_seconds,
                latency=median(latencies),
                stages=stages,
            )
        ]
        return extra

    def _verify(self, check: Callable[..., None]) -> None:
        if self.kernel:
            check(self.scenario.outputs(self.calls.last_turn)[0], self.calls.last_turn)

    def _check_image(self) -> None:
        if isinstance(self.scenario, Draw):
            turn = self.calls.last_turn
            self.scenario.check_image([self._poses.expected(turn)], [self._poses.expected(turn - 1)])

    def _check_repeated_steps(self) -> None:
        """Step after step, every byte: this finds what is wrong only now and then."""
        if not self.kernel or self._checking.is_brief:
            return
        self._poses.go_back_to(self._first_nudges)
        end, seconds = time.perf_counter() + self._checking.seconds, list[float]()
        while len(seconds) < POSES or (len(seconds) < _MOST_REPEATED_STEPS and time.perf_counter() < end):
            seconds.append(self._sampler.lone_step(without=[Stage.POSE]))
            self._verify(self._verifier.check_repeat)
        if self._case.spec and not self._case.spec.is_ours and not self.scenario.device:
            self._refuse_cached_results(seconds)

    def _refuse_cached_results(self, repeated_seconds: list[float]) -> None:
        def speed_up() -> float:
            return min(self._fresh_seconds) / median(repeated_seconds)

        if len(repeated_seconds) >= _FEWEST_REPEATS_TO_TELL and speed_up() > _CACHED_SPEED:
            # The machine may just have become quieter.
            self._fresh_seconds += [self._sampler.lone_step() for _ in range(_MOST_REPEATS)]
            if speed_up() > _CACHED_SPEED:
                raise WrongResult(
                    f"wrong result: it takes a pose that it has seen {speed_up():.0f} times as fast as a new one, "
                    "so it serves results from a cache; a step must skin its pose"
                )

    def _stage_seconds(self, repeats: int) -> dict[str, float]:
        """Each stage alone, and waited for."""
        stages = [stage for stage in self.calls.stages if stage is not Stage.POSE]
        seconds: dict[str, list[float]] = {stage.value: [] for stage in stages}
        if len(stages) < 2:
            return {}
        for _ in range(repeats):
            for stage in stages:
                seconds[stage].append(self._time_stage(stage))
        return {stage: median(own) for stage, own in seconds.items()}

    def _time_stage(self, stage: Stage) -> float:
        others = set(Stage) - {stage}
        if stage in self.scenario.host_stages:  # It submits nothing, so it does not pay for a submission.
            return float(self.calls.run(without=[*others, None]).wall[0])
        return self._sampler.lone_step(without=others)

    def _shader_runs_per_vertex(self) -> float | None:
        if not (isinstance(self.scenario, Draw) and (runs := self.scenario.shader_runs(self.calls))):
            return None
        job = self._workload.job
        return runs / (job.vertices * job.instances * self._case.params.passes)

    def _description(self, processor: str) -> Measurements:
        spec, kernel, job, scenario = self._case.spec, self.kernel, self._workload.job, self.scenario
        gpu = None
        if scenario.device:
            adapter = scenario.device.adapter
            gpu = Device(
                adapter.name, "software" if adapter.is_software else "gpu", adapter.api, adapter.backend
            )
        choices = kernel.choices_made() if kernel else Choices()
        upload = scenario.upload if isinstance(scenario, Draw) else None
        return Measurements(
            device=gpu if gpu and not isinstance(kernel, CpuKernel) else Device(processor, "cpu"),
            drawn_on=gpu if isinstance(scenario, Draw) else None,
            error=self._verifier.worst_error,
            checked_steps=self._verifier.checked_steps,
            bytes_moved=int(kernel.bytes_moved()) if kernel else 0,
            stored_bytes=job.stored_bytes_per_vertex * job.vertices if spec and spec.stores_output else 0,
            threads=choices.threads,
            method=", ".join(filter(None, [choices.method, upload])),
            upload=upload and upload.value,
            unit_normals=self._verifier.has_renormalised,
        )

    def _drain(self) -> None:
        """Buffers may not be freed under steps in flight. An error here has been raised once already."""
        with suppress(Exception):
            self.scenario.finish()
