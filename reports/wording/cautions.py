"""Reasons to doubt a run, each with its number and the next step."""

import numpy as np

from reports.results.schema import Conditions, Machine, Run
from reports.wording.facts import api_title, graphics_by_api
from reports.wording.units import listed

_DRIFT = 1.1
_BUSY_CORES = 0.3
_SAVES_POWER = ("powersave", "conservative", "power", "balance_power")


def drift(run: Run) -> float | None:
    """How much slower the probe ran at its slow tenth than at its fast tenth."""
    if len(run.probe.seconds) < 3:
        return None
    fast, slow = np.quantile(run.probe.seconds, [0.1, 0.9])
    return float(slow / fast)


def cautions(run: Run) -> list[str]:
    found = cautions_for_machine(run.machine, run.conditions)
    if (spread := drift(run)) and spread > _DRIFT:
        found.append(
            f"The machine's speed drifted by {spread - 1:.0%} during the run, which widens the intervals. "
            "Close other programs, or use a machine that is not shared."
        )
    if not run.complete:
        found.append(
            "This run was interrupted. Complete it with the same command, and --resume --out FOLDER."
        )
    if run.runner == "pytest":
        found.append(
            "pytest timed these cases one after another in one process, so the intervals are too narrow. "
            "Use the command skinbench run for figures to act on."
        )
    return found


def cautions_for_machine(machine: Machine, conditions: Conditions) -> list[str]:
    found = []
    software = {api: one for api, one in graphics_by_api(machine).items() if one.kind == "software"}
    if software:
        apis = listed([api_title(api) for api in software])
        renderers = listed(list(dict.fromkeys(one.renderer for one in software.values())))
        found.append(
            f"{apis} {'runs' if len(software) == 1 else 'run'} on a software renderer, {renderers}. "
            "Its times say nothing of a GPU. "
            "Install the GPU's driver, then run skinbench doctor to check it."
        )
    if conditions.unused_gpus:
        found.append(
            f"A GPU that is likely faster sits unused: {listed(conditions.unused_gpus)}. "
            "Pick it with --gpu and the number that skinbench doctor gives it."
        )
    # The release counted the whole machine's load, even where the run could use only some of its cores.
    if (busy := min(conditions.busy_cores or 0, machine.threads)) > _BUSY_CORES:
        found.append(
            f"Other programs kept {busy:.1f} of {machine.threads} cores busy. Close them and run again."
        )
    if conditions.governor in _SAVES_POWER:
        found.append(
            f"The processor is set to save power ({conditions.governor}). Choose the performance profile."
        )
    if conditions.on_battery:
        found.append("The machine ran on its battery, which lowers its clocks. Plug it in and run again.")
    return found
