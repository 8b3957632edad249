"""What change detection watches: the units' rates, and the weights of their pairs.

Features are chosen and scaled without regard to the order of the blocks, so that permuting the
blocks remains a fair test.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.states.activity import Activity, Correlated
from netinfer_core.states.chance import surprise

_MOST_PAIRS = 20_000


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

    def products(self) -> Array:
        """Return the inner products of the blocks."""
        centred = self.values - self.values.mean(axis=0)
        return np.asarray(centred @ centred.T, float)


def rate_features(activity: Activity) -> list[Features]:
    """Return each unit's standardised level. Their sum gets the weight of all the rest."""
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

    weight = varies.sum() ** 0.25 / max(standardised(levels).sum(axis=1).std(), 1.0) / 2

    def with_sum(levels: Array) -> Array:
        each = standardised(levels)
        return np.column_stack([each, weight * each.sum(axis=1)])

    return [
        Features(
            "rates", edges, with_sum(levels), lambda e: with_sum(activity.levels(e)), activity.grain
        )
    ]


def synchrony_features(activity: Activity, scale: float) -> list[Features]:
    """Return the weights of all pairs and, so that a small assembly shows, of the strongest."""
    activity = activity.innovations()
    edges = activity.blocks(scale)
    count = len(activity.names)
    first, second = np.triu_indices(count, 1)
    standing = _standing(activity, edges, scale)[first, second]
    strong = int((standing > np.sqrt(2 * np.log(len(standing) + 1))).sum())
    order = np.argsort(-standing, kind="stable")
    if len(order) > _MOST_PAIRS:
        # Spread over the strong pairs, so that the largest assembly does not take every place.
        reach = int(np.clip(2 * strong, _MOST_PAIRS, len(order)))
        places = np.linspace(0, reach - 1, _MOST_PAIRS).astype(int)
        order, strong = order[places], int(places.searchsorted(strong))
    upper, lower = first[order] * count + second[order], second[order] * count + first[order]

    def measure(edges: Array) -> Array:
        spans = zip(edges[:-1], edges[1:], strict=True)
        layers = (activity.weights(start, stop, scale, np.inf) for start, stop in spans)
        return np.array([layer.take(upper) + layer.take(lower) for layer in layers])

    values = measure(edges)
    grain = max(4 * scale, activity.least_span)
    found = [Features("synchrony", edges, values, measure, grain)]
    if 0 < strong < len(order) / 2:
        few = values[:, :strong]
        found.append(Features("synchrony", edges, few, lambda e: measure(e)[:, :strong], grain))
    return found


def _standing(activity: Activity, edges: Array, scale: float) -> Array:
    """Return a z score for each pair over the whole recording."""
    whole = activity.weights(activity.start, activity.stop, scale, float(np.diff(edges).mean()))
    if not isinstance(activity, Correlated):
        return np.asarray((whole + whole.T - 2 * whole.mean()) / (2 * whole.std() + 1e-30))
    density = activity.density(activity.start, activity.stop, scale)
    variance = np.array(1 / activity.samples(activity.duration, scale))
    return surprise(whole, variance, np.outer(density, density))
