"""When did the recording change, how surely, and in what?

A change is tested against the largest contrast anywhere in recordings whose blocks are permuted.
That keeps the synchrony, destroys the order in time, and holds the error rate for a whole steady
recording. The stretches between the changes found are then searched in the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from netinfer_core.base import progress
from netinfer_core.base.records import Array, Record
from netinfer_core.states.features import Features
from netinfer_core.states.scan import LEAST_P_VALUE, SURROGATES, Scan

_FEWEST_BLOCKS = 24
_BLOCKS_A_CHANGE = 8
_MOST_CHANGES = 40
_LOCAL_SHARE = 1 / 16


@dataclass(frozen=True, eq=False)
class Change(Record):
    """A change of state. `strength` is the contrast just around it, in deviations of noise.

    `p_value` allows for the search over all times between the neighbouring changes.
    """

    time: float
    p_value: float
    strength: float
    rates: bool
    synchrony: bool

    @property
    def kind(self) -> str:
        """What changed: "rates", "synchrony" or "both"."""
        return "synchrony" if not self.rates else "both" if self.synchrony else "rates"


@dataclass(frozen=True, eq=False)
class ChangeScore(Record):
    """The score through time for each kind of change. Surrogates stay below 1.

    `drifts` says that activity had a memory too long to allow for.
    """

    times: dict[str, Array]
    scores: dict[str, Array]
    drifts: bool


def _largest(scans: list[Scan], start: float, stop: float) -> Array:
    """Return each surrogate's highest score in any scan between two boundaries."""
    stretches = (scan.stretch(start, stop) for scan in scans)
    return np.asarray(np.max([each.scaled(each.surrogates) for each in stretches], axis=0))


def _peak(scans: list[Scan], start: float, stop: float) -> tuple[float, float, float]:
    """Return the p-value, the score and the time of the best change between two boundaries."""
    stretches = (scan.stretch(start, stop) for scan in scans)
    peaks = (
        (float(each.scaled(each.contrast.max())), float(each.times[each.contrast.argmax()]))
        for each in stretches
        if each.contrast.any()
    )
    score, time = max(peaks, default=(-np.inf, start))
    reached = int((_largest(scans, start, stop) >= score - 1e-6).sum())
    return (1 + reached) / (1 + SURROGATES), score, time


def _level(significance: float, changes: int) -> float:
    """A change parts a stretch in two, so further ones get half the significance each."""
    return significance if changes <= 1 else max(significance / 2, LEAST_P_VALUE)


def _split(
    scans: list[Scan], significance: float, most: int, known: Sequence[float] = ()
) -> list[float]:
    """Return the ends of the recording, and boundaries for as long as the best is significant."""
    boundaries = sorted([*scans[0].edges[[0, -1]].tolist(), *known])
    for count in range(1, most + 1):
        peaks = (_peak(scans, *span) for span in pairwise(boundaries))
        p_value, _, time = min(peaks, key=lambda peak: (peak[0], -peak[1]))
        if p_value > _level(significance, count):
            break
        boundaries = sorted([*boundaries, time])
    return list(boundaries)


def _around(boundaries: list[float]) -> list[tuple[float, float]]:
    """Return the stretch between the neighbours of each inner boundary."""
    return list(zip(boundaries[:-2], boundaries[2:], strict=True))


def memoryless_scan(
    features: Features, random: np.random.Generator, known: Sequence[float] = ()
) -> Scan:
    """Lengthen the blocks until, between the apparent changes, they no longer hold a memory."""
    scan = Scan(features.edges, features.products(), int(len(features.values) >= 32), random)
    while (blocks := len(scan.products)) >= 2 * _FEWEST_BLOCKS:
        most = blocks // _BLOCKS_A_CHANGE
        boundaries = _split([scan], 0.01, most + 1 - len(known), known)
        next_door, further = scan.lagged(boundaries)
        if len(boundaries) - 2 <= most and next_door < 0.15 and further < 2.5:
            break
        scan = scan.halved()
    return scan


def lengthened(scan: Scan, block: float) -> Scan:
    """Return the scan over blocks at least this long, as far as enough of them are left."""
    while np.diff(scan.edges).mean() < block and len(scan.products) >= 2 * _FEWEST_BLOCKS:
        scan = scan.halved()
    return scan


def find_changes(
    features: list[Features], scans: list[Scan], significance: float
) -> tuple[tuple[Change, ...], ChangeScore]:
    """Return the significant changes, strongest first, and the score that shows them."""
    if not features:
        return (), ChangeScore({}, {}, False)
    boundaries = _split(scans, significance, _MOST_CHANGES)
    # An early split may fall between two changes, and is needless once both are found.
    while p_values := [_peak(scans, *span)[0] for span in _around(boundaries)]:
        if max(p_values) <= _level(significance, len(p_values)):
            break
        del boundaries[1 + int(np.argmax(p_values))]
    changes = []
    for place, p_value in enumerate(progress.tracked(p_values, "Dating the changes"), 1):
        start, time, stop = boundaries[place - 1 : place + 2]
        standing = np.array([_standing(scan, start, time, stop) for scan in scans])
        changed = standing >= min(standing.max(), 1)
        clearest = int(standing.argmax())
        block = float(np.diff(scans[clearest].edges).mean())
        time = boundaries[place] = _dated(features[clearest], start, time, stop, block)
        kinds = {each.kind for each, did in zip(features, changed, strict=True) if did}
        strength = sum(
            max(_strength(each, start, time, stop) for each in features if each.kind == kind)
            for kind in {each.kind for each in features}
        )
        changes.append(Change(time, p_value, strength, "rates" in kinds, "synchrony" in kinds))
    changes.sort(key=lambda change: -change.strength)
    return tuple(changes), _score(features, scans, boundaries, significance)


def _standing(scan: Scan, start: float, time: float, stop: float) -> float:
    """Return the contrast at a time, over what a twentieth of surrogates reach anywhere."""
    stretch = scan.stretch(start, stop)
    if not stretch.contrast.any():
        return 0.0
    nearest = np.argsort(np.abs(stretch.times - time))[:3]
    return float(stretch.contrast[nearest].max() / max(np.quantile(stretch.surrogates, 0.95), 0.1))


def _sides(features: Features, start: float, time: float, stop: float) -> tuple[Array, Array]:
    """Return the blocks before and after a time, at least one of each."""
    middles = (features.edges[:-1] + features.edges[1:]) / 2
    first, edge, last = middles.searchsorted([start, time, stop])
    edge = np.clip(edge, 1, len(middles) - 1)
    return features.values[min(first, edge - 1) : edge], features.values[edge : max(last, edge + 1)]


def _dated(features: Features, start: float, time: float, stop: float, block: float) -> float:
    """Find where activity passes from the mean before to the mean after, in ever finer steps."""
    reach = 12 * block
    before, after = _sides(
        features, max(start, time - 4 * reach), time, min(stop, time + 4 * reach)
    )
    direction = after.mean(axis=0) - before.mean(axis=0)
    middle = (after.mean(axis=0) + before.mean(axis=0)) @ direction / 2
    edges = features.edges
    kept = (edges >= max(time - reach, (start + time) / 2)) & (
        edges <= min(time + reach, (time + stop) / 2)
    )
    if kept.sum() < 3:
        return time
    edges, along = edges[kept], features.values[kept[:-1] & kept[1:]] @ direction
    while True:
        place = int(np.r_[0, np.cumsum(along - middle)].argmin())
        low, high = edges[max(place - 2, 0)], edges[min(place + 2, len(edges) - 1)]
        count = min(int((high - low) / features.grain), 24)
        if count < 8 or (high - low) < block / 8:
            return float(edges[place])
        edges = np.linspace(low, high, count + 1)
        along = features.measure(edges) @ direction
        if features.kind == "synchrony":
            # Shorter blocks shrink correlations, so the two levels are no longer known.
            middle = (along[: count // 3].mean() + along[-(count // 3) :].mean()) / 2
            block = np.inf


def _strength(features: Features, start: float, time: float, stop: float) -> float:
    """Return the local contrast. Slow drift adds little to it, so an abrupt event leads."""
    reach = _LOCAL_SHARE * (features.edges[-1] - features.edges[0])
    before, after = _sides(features, max(start, time - reach), time, min(stop, time + reach))
    steps = np.diff(features.values, axis=0).astype(float)
    nearby = np.vstack([np.diff(side, axis=0) for side in (before, after)]).astype(float)
    noise = max((part**2).sum() / max(len(part), 1) for part in (steps, nearby)) / 2 + 1e-300
    distance = ((after.mean(axis=0) - before.mean(axis=0)) ** 2).sum()
    # Noise spread over more dimensions strays less from its mean.
    dimensions = (steps**2).sum() ** 2 / (((steps @ steps.T) ** 2).sum() + 1e-300)
    ratio = distance / (1 / len(before) + 1 / len(after)) / noise
    return float(max(ratio - 1, 0) * np.sqrt(dimensions / 2))


def _score(
    features: list[Features], scans: list[Scan], boundaries: list[float], significance: float
) -> ChangeScore:
    """Score each time with the nearest change ignored and the others allowed for."""
    spans = _around(boundaries) or [(boundaries[0], boundaries[1])]
    level = _level(significance, len(spans))
    bands = [float(np.quantile(_largest(scans, *span), 1 - level)) for span in spans]
    handovers = np.convolve(boundaries[1:-1], [0.5, 0.5], "valid") if len(spans) > 1 else []
    times, scores = {}, {}
    for each, scan in zip(features, scans, strict=True):
        at = times.setdefault(each.kind, each.edges[1:-1])
        score = np.zeros(len(at))
        for number, span in enumerate(spans):
            stretch, own = scan.stretch(*span), np.searchsorted(handovers, at) == number
            if len(stretch.times):
                score[own] = np.interp(at[own], stretch.times, stretch.relative_to(bands[number]))
        scores[each.kind] = np.maximum(scores.get(each.kind, 0), score)
    drifts = len(boundaries) > 2 and any(scan.lagged(boundaries)[1] > 4 for scan in scans)
    return ChangeScore(times, scores, drifts)
