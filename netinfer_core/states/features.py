"""What change detection watches: the units' rates, and the weights of their pairs.

Features are chosen and scaled without regard to the order of the blocks, so that permuting the
blocks remains a fair test.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.states.activity import Activity, Correlated
from netinfer_core.states.chance import surprise

_MOST_PAIRS = 20_000
_MOST_PATTERNS = 8
_ABOVE_NOISE = 1.12


@dataclass(frozen=True)
class Features:
    """`values[block, feature]` between `edges`, and a way to measure them between other edges.

    No block shorter than `grain` is worth measuring.
    """

    kind: str
    edges: Array
    values: Array
    measure: Callable[[Array], Array]
    grain: float

    @cached_property
    def products(self) -> Array:
        """The inner products of the blocks."""
        centred = self.values - self.values.mean(axis=0)
        return np.asarray(centred @ centred.T, float)


def shared_modes(values: Array) -> Array:
    """Return the directions `[mode, unit]` along which standardised units vary together."""
    sizes, directions = np.linalg.svd(values, full_matrices=False)[1:]
    # Marchenko and Pastur's law bounds the modes of independent units.
    reach = _ABOVE_NOISE * (1 + np.sqrt(min(values.shape) / max(values.shape)))
    return np.asarray(directions[sizes > reach * np.sqrt(np.median(sizes**2)) + 1e-9 * sizes[0]])


def rate_features(activity: Activity) -> list[Features]:
    """Return the modes that units share, with their sum, and then what is left of each unit.

    In one set, the modes would drown a change in the rest, and the rest would hide their memory.
    """
    activity = activity.innovations()
    edges = activity.blocks(0)
    levels = activity.levels(edges)
    present = np.maximum(np.count_nonzero(~np.isnan(levels), axis=0), 1)
    mean = np.nansum(levels, axis=0) / present
    spread = np.sqrt(np.nansum((levels - mean) ** 2, axis=0) / present)
    varies = spread > 1e-9 * np.abs(mean)
    if not varies.any():
        return []

    def standardised(levels: Array) -> Array:
        return np.nan_to_num((levels - mean)[:, varies] / spread[varies])

    each = standardised(levels)
    modes = shared_modes(each)
    loadings = np.vstack([modes, np.ones(each.shape[1])]).T
    loadings /= np.maximum((each @ loadings).std(axis=0), 1)

    def through(view: Callable[[Array], Array]) -> Features:
        def measure(edges: Array) -> Array:
            return view(standardised(activity.levels(edges)))

        return Features("rates", edges, view(each), measure, activity.least_span)

    return [through(lambda x: x @ loadings), through(lambda x: x - x @ modes.T @ modes)]


def synchrony_features(activity: Activity, scale: float) -> list[Features]:
    """Return up to four views of the weights, each best for another kind of change.

    They are all pairs; each unit's ties to the leading patterns, for units that move; the ties
    between patterns, for large, weak assemblies; and the strongest pairs, for small ones.
    Only what stands above chance is singled out: picked noise is larger where rates are higher,
    and would make a change of rate look like one of synchrony.
    """
    activity = activity.innovations()
    edges, count = activity.blocks(scale), len(activity.names)
    whole = activity.weights(activity.start, activity.stop, scale, float(np.diff(edges).mean()))
    whole = (whole + whole.T) / 2
    first, second, strong = _pairs(_standing(activity, whole, scale))
    upper, lower = first * count + second, second * count + first
    patterns = _patterns(whole, isinstance(activity, Correlated))
    between = np.triu_indices(patterns.shape[1])

    def of_block(start: float, stop: float) -> Array:
        weights = activity.weights(start, stop, scale, np.inf)
        ties = weights @ patterns
        pairs = weights.take(upper) + weights.take(lower)
        shared = patterns.T @ ties
        # What all of a pattern's members share goes into one view only, or it drowns the other.
        return np.concatenate([pairs, (ties - patterns @ shared).T.ravel(), shared[between]])

    def measure(edges: Array) -> Array:
        return np.array([of_block(start, stop) for start, stop in pairwise(edges)])

    values, grain = measure(edges), max(4 * scale, activity.least_span)

    def part(first: int, last: int, together: int) -> Features:
        """Take some columns, and give each run of `together` of them the same variance."""
        variance = values[:, first:last].var(axis=0).reshape(-1, together).mean(axis=1)
        weights = np.repeat((variance + 1e-6 * variance.max() + 1e-30) ** -0.5, together)
        chosen = values[:, first:last] * weights
        return Features(
            "synchrony", edges, chosen, lambda e: measure(e)[:, first:last] * weights, grain
        )

    pairs, ties = len(upper), len(upper) + patterns.size
    found = [part(0, pairs, pairs)]
    if patterns.size:
        found += [part(pairs, ties, count), part(ties, values.shape[1], 1)]
    return [*found, part(0, strong, strong)] if 0 < strong < pairs / 2 else found


def _standing(activity: Activity, whole: Array, scale: float) -> Array:
    """Return a z score for each pair over the whole recording."""
    if not isinstance(activity, Correlated):
        return np.asarray((whole - whole.mean()) / (whole.std() + 1e-30))
    density = activity.density(activity.start, activity.stop, scale)
    variance = np.array(1 / activity.samples(activity.duration, scale))
    return surprise(whole, variance, np.outer(density, density))


def _pairs(standing: Array) -> tuple[Array, Array, int]:
    """Return the pairs to watch, strongest first, and how many of them stand above chance."""
    first, second = np.triu_indices(len(standing), 1)
    standing = standing[first, second]
    order = np.argsort(-standing, kind="stable")
    strong = int((standing > np.sqrt(2 * np.log(len(standing) + 1)) + 0.7).sum())
    parts = [order[:strong], order[strong:]]
    if len(order) > _MOST_PAIRS:
        parts = [part[:: max(-(-2 * len(part) // _MOST_PAIRS), 1)] for part in parts]
    return first[np.concatenate(parts)], second[np.concatenate(parts)], len(parts[0])


def _patterns(whole: Array, are_correlations: bool) -> Array:
    """Return the eigenvectors that stand above noise, whose reach the lowest eigenvalue shows."""
    sizes, vectors = np.linalg.eigh(whole)
    reach = (2 - np.sqrt(max(1 + sizes[0], 0))) ** 2 - 1 if are_correlations else -sizes[0]
    count = int((sizes > 1.2 * reach).sum())
    # The difference between two assemblies that merge is a weaker pattern than their sum.
    return np.ascontiguousarray(vectors[:, ::-1][:, : min(count + (count > 0), _MOST_PATTERNS)])
