"""Timing the posing of a crowd, which comes before any kernel's step."""

from collections.abc import Iterable
from functools import partial

from harness.character.crowd import crowd_times
from harness.errors import WrongResult
from harness.machine.repeats import SAMPLES, repeat, seconds_of_one
from reports.results.schema import Posing
from skin_rigs.rig import Clip, Skeleton

_MOST_BONES_POSED = 2_000_000


def time_posing(
    character: str, skeleton: Skeleton, clip: Clip, crowds: Iterable[int], process: int
) -> tuple[list[Posing], list[str]]:
    """The series, and a note for each that could not be had."""
    from harness.posing.posers import MAX_KEYS, POSERS  # It imports numba, which only workers need.

    if sum(len(track.times) for track in clip.tracks) > MAX_KEYS:
        return [], [f"Posing is not timed: the clip has more than {MAX_KEYS:,} keys."]
    series, notes = [], []
    for instances in (crowd for crowd in crowds if crowd * skeleton.bones <= _MOST_BONES_POSED):
        times = crowd_times(clip, instances, 0)
        for method, poser_class in POSERS.items():
            poser = poser_class(skeleton, clip, instances)
            try:
                poser.verify(times)
            except WrongResult as error:
                notes.append(f"Posing by {method} is not timed, since float32 is not enough here: {error}.")
                continue
            posing = Posing(
                seconds=seconds_of_one(partial(repeat, partial(poser.pose, times))),
                processes=[process] * SAMPLES,
                method=method,
                character=character,
                bones=skeleton.bones,
                instances=instances,
            )
            series.append(posing)
    return series, notes
