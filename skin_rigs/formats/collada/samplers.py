"""COLLADA's curves. Each key says how the curve goes on to the next: STEP, LINEAR, BEZIER or HERMITE."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles
from skin_rigs.errors import ModelError
from skin_rigs.formats.collada.document import Document, numbers

_HALVINGS = 40  # Of the search for a Bezier curve's parameter at a time.
_CURVED = ("BEZIER", "HERMITE")


@dataclass(frozen=True, eq=False)
class Sampler:
    times: Doubles  # (K,)
    values: Doubles  # (K, C)
    kinds: NDArray[np.str_]  # (K,)
    # Each span's two control points, (K - 1, C, 2) as time and value.
    handles: tuple[Doubles, Doubles] | None

    @property
    def jumps(self) -> Doubles:
        return self.times[1:][(self.kinds[:-1] == "STEP") | (np.diff(self.times) == 0)]

    @property
    def straightened_kinds(self) -> set[str]:
        """Those that play as LINEAR though they are not."""
        played = {"STEP", "LINEAR", *(_CURVED if self.handles else ())}
        return set(self.kinds[:-1].tolist()) - played

    def spans(self, times: Doubles) -> tuple[NDArray[np.intp], NDArray[np.intp], Doubles]:
        """The keys before and after each time, and the share (n, 1) of the later in a straight blend."""
        before = np.clip(np.searchsorted(self.times, times, side="right") - 1, 0, len(self.times) - 1)
        after = np.where(times < self.times[0], 0, np.minimum(before + 1, len(self.times) - 1))
        length = self.times[after] - self.times[before]
        is_moving = (length > 0) & (self.kinds[before] != "STEP")
        shares = np.divide(times - self.times[before], length, out=np.zeros(len(times)), where=is_moving)
        return before, after, shares[:, None]

    def at(self, times: Doubles) -> Doubles:
        before, after, t = self.spans(times)
        values = self.values[before] + (self.values[after] - self.values[before]) * t
        curved = np.isin(self.kinds[before], _CURVED) & (t[:, 0] > 0)
        if self.handles and curved.any():
            values[curved] = self._on_curves(before[curved], times[curved], *self.handles)
        return values

    def _on_curves(self, spans: NDArray[np.intp], times: Doubles, first: Doubles, second: Doubles) -> Doubles:
        start, end = self.times[spans, None], self.times[spans + 1, None]
        first, second = first[spans], second[spans]
        clock = start, first[..., 0].clip(start, end), second[..., 0].clip(start, end), end
        s = np.full(first.shape[:2], 0.5)
        for halving in range(2, _HALVINGS):
            s += np.where(_bezier(*clock, s) < times[:, None], 1, -1) * 0.5**halving
        return _bezier(self.values[spans], first[..., 1], second[..., 1], self.values[spans + 1], s)


def read_sampler(document: Document, element: Element) -> Sampler | None:
    """None if it has no keys."""
    sources = {
        own.get("semantic"): document.referred("source", own.get("source", ""))
        for own in element.iterfind("input")
    }
    times, values = (_floats(sources.get(semantic)) for semantic in ("INPUT", "OUTPUT"))
    if not len(times):
        return None
    if not len(values) or len(values) % len(times):
        raise ModelError(f"a track has {len(times)} times and {len(values)} values")
    names = (
        (sources["INTERPOLATION"].findtext("Name_array") or "").split() if "INTERPOLATION" in sources else []
    )
    kinds = np.resize([name[:16] for name in names or ["LINEAR"]], len(times))
    order = np.argsort(times, kind="stable")
    times, values, kinds = times[order], values.reshape(len(times), -1)[order], kinds[order]
    tangents = [_floats(sources.get(semantic)) for semantic in ("OUT_TANGENT", "IN_TANGENT")]
    if not all(len(own) in (values.size, 2 * values.size) for own in tangents):
        return Sampler(times, values, kinds, None)
    leaving, arriving = (own.reshape(*values.shape, -1)[order] for own in tangents)
    points = np.stack([np.broadcast_to(times[:, None], values.shape), values], axis=-1)
    is_hermite = (kinds[:-1] == "HERMITE")[:, None, None]
    first = _handles(points[:-1], points[1:], leaving[:-1], is_hermite, 1)
    second = _handles(points[1:], points[:-1], arriving[1:], is_hermite, -1)
    return Sampler(times, values, kinds, (first, second))


def _floats(source: Element | None) -> Doubles:
    return numbers(None if source is None else source.findtext("float_array"))


def _handles(
    near: Doubles, far: Doubles, tangents: Doubles, is_hermite: NDArray[np.bool_], way: int
) -> Doubles:
    """BEZIER gives the control point, and HERMITE the derivative. Without a time, it lies a third of the way."""
    handles = near + (far - near) / 3
    given = slice(-tangents.shape[-1], None)
    handles[..., given] = np.where(is_hermite, near[..., given] + way * tangents / 3, tangents)
    return handles


def _bezier(a: Doubles, b: Doubles, c: Doubles, d: Doubles, s: Doubles) -> Doubles:
    r = 1 - s
    return r * r * (r * a + 3 * s * b) + s * s * (3 * r * c + s * d)
