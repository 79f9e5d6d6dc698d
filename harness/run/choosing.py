"""What a run chooses by measuring: a kernel's method or thread count, and the kernels of a scene's mix.

Each is chosen once. The results hold the choice, so later processes and a resumed run make the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_params

from harness.case import Case, RacedOptions, ScenarioKind
from harness.run.preparation import Preparation
from harness.run.result_builder import ResultBuilder
from reports.analysis.scenes import best_mix
from reports.results.params import DEFAULT_API, MIXED, Params
from skin_kernels.cpu.cores import available_threads

Race = Callable[[Case, Sequence[RacedOptions]], RacedOptions]  # Gives the fastest of the options for a case.


class Chooser:
    def __init__(self, prepared: Preparation, builder: ResultBuilder) -> None:
        self._adapters = prepared.inventory.in_use
        self._groups = {case.params: case for case in prepared.plan.cases if case.params.group}
        self._builder = builder
        self._winners: dict[Params, RacedOptions] = {}

    def with_mix(self, case: Case) -> Case | None:
        """A mix with each group's best kernel, or None if there is no mix. Any other case stays as it is."""
        if case.params.kernel != MIXED:
            return case
        earlier = self._builder.measurements(case.params)
        mix = (
            earlier.mix if earlier else best_mix(self._builder.results, case.params.scenario, case.params.api)
        )
        if not mix:
            self._builder.leave_out_mix(case.params)
            return None
        in_order = dict.fromkeys(params.group for params in self._groups)
        return replace(case, groups=tuple(self._groups[mix[group]] for group in in_order))

    def with_options(self, case: Case, race: Race) -> Case:
        """The case with the options that are fastest for its job. In a frame, each group keeps its own method."""
        case = replace(case, groups=tuple(self._as_measured(group) for group in case.groups))
        if self._builder.measurements(case.params):
            return self._as_measured(case)
        candidates = self._candidates(case)
        if len(candidates) < 2:
            return case
        alone = _skinning_alone(case)
        if alone.params not in self._winners or case.params.kernel == MIXED:
            self._winners[alone.params] = race(alone, candidates)
        return case.with_raced(self._winners[alone.params])

    def _as_measured(self, case: Case) -> Case:
        earlier = self._builder.measurements(case.params)
        return case.with_raced(earlier.raced) if earlier else case

    def _candidates(self, case: Case) -> list[RacedOptions]:
        """The options to race. An earlier one wins a tie."""
        threaded = [member for member in case.members if member.spec and "team" in member.spec.options]
        if threaded:
            most = min(member.params.threads or available_threads() for member in threaded)
            counts = [*(2**power for power in range((most - 1).bit_length())), most]
            return [{"team": count} for count in counts]
        spec = case.spec
        # A software renderer's best method says nothing of a GPU's.
        if (
            case.groups
            or case.params.method
            or not (spec and spec.api)
            or self._adapters[spec.api].is_software
        ):
            return []
        return [{"method": method} for method in spec.options.get("method", ())]


def _skinning_alone(case: Case) -> Case:
    """The case in `skin`, which is all that these options change."""
    params = replace_params(
        case.params,
        scenario=ScenarioKind.SKIN.value,
        passes=1,
        api=DEFAULT_API,
        upload=None,
        triangle_pixels=None,
    )
    return replace(case, params=params)
