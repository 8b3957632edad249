"""Which memberships the data supports. Modularity groups even noise, so each must earn its place.

A unit's stay in an assembly is worth z² / 2, where z measures its tie to the other members over
the whole stay. It costs the logarithm of the number of ways in which chance could have supplied it.
"""

from abc import ABC, abstractmethod

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.states.chance import Chance, surprise
from netinfer_core.states.labels import in_assembly

_MEMBER_COST = 3.0
_ASSEMBLY_COST = 3.0


class Evidence(ABC):
    """Judges labellings of one stack of signed `weights`. `states[layer]` steps up at a change."""

    def __init__(self, weights: Array, states: Array) -> None:
        self.weights, self.states = weights, states

    @abstractmethod
    def _ties(self, labels: Array) -> Array:
        """Return `[(tie, precision, density), layer, unit]` to the rest of each unit's community."""

    @abstractmethod
    def _z_scores(self, tie: Array, precision: Array, density: Array) -> Array:
        """Return the surprise of mean ties."""

    @abstractmethod
    def thresholds(self) -> Array:
        """Return the mean weights worth requiring of a community, from the highest down."""

    @abstractmethod
    def stiffness(self, threshold: float) -> float:
        """Return the interlayer weight at which noise seldom moves a unit."""

    def supported(self, labels: Array) -> tuple[Array, float]:
        """Return labels, as `numbered` gives them, less the chance members, and the worth left."""
        layers, units = labels.shape
        alone = np.broadcast_to(np.arange(units), labels.shape)
        while True:
            labels = np.where(in_assembly(labels), labels, alone)
            grouped = labels >= units
            if not grouped.any():
                return labels, 0.0
            ties = self._ties(labels)[:, grouped]
            begins = np.vstack([np.ones(units, bool), labels[1:] != labels[:-1]])
            stays = begins.T.cumsum().reshape(units, layers).T[grouped]
            sizes = np.array([np.bincount(row)[row] for row in labels])[grouped]
            states = np.broadcast_to(self.states[:, None], labels.shape)[grouped]
            worth, stay = self._worth(ties, stays)
            length = np.bincount(stay)
            rivals = units * length / np.bincount(stay, sizes) * np.sqrt(layers / length)
            worth -= _MEMBER_COST + np.log(rivals) / 2
            fails = worth[stay] < 0
            fails |= self._by_chance(ties, labels[grouped], states, alone[grouped], ~fails)
            if not fails.any():
                return labels, float(worth.sum())
            labels[grouped] = np.where(fails, alone[grouped], labels[grouped])

    def _worth(self, ties: Array, keys: Array) -> tuple[Array, Array]:
        """Pool the ties that share a key. Return z² / 2 for each pool, and each tie's pool."""
        pool = np.unique(keys, return_inverse=True)[1]
        precision = np.bincount(pool, ties[1]) + 1e-300
        tie, density = (np.bincount(pool, part * ties[1]) / precision for part in ties[::2])
        return np.maximum(self._z_scores(tie, precision + 1e-12, density), 0) ** 2 / 2, pool

    def _by_chance(
        self, ties: Array, labels: Array, states: Array, units: Array, kept: Array
    ) -> Array:
        """Mark assemblies that, within one state, are no better than the best set of their size."""
        from scipy.special import gammaln

        layers, count = self.weights.shape[:2]
        group = np.unique(labels.astype(np.int64) * layers + states, return_inverse=True)[1]
        worth, member = self._worth(
            ties * np.array([kept | True, kept, kept | True]), group * count + units
        )
        group_of = np.zeros(len(worth), int)
        group_of[member] = group
        size = np.bincount(group_of, worth > 0)
        sets = gammaln(count + 1) - gammaln(size + 1) - gammaln(count - size + 1)
        spans = np.log(np.maximum(layers * size / np.bincount(group), 1))
        # Both ends of a link count it, hence the half.
        return (np.bincount(group_of, worth) / 2 < sets + 2 * spans + _ASSEMBLY_COST)[group]

    def _within(self, labels: Array) -> Array:
        """Return each unit's summed weight to its own community."""
        return np.array(
            [
                layer.sum(axis=1, where=row[:, None] == row)
                for layer, row in zip(self.weights, labels, strict=True)
            ]
        )


def _ladder(low: float, high: float, ratio: float) -> Array:
    high = max(high, low)
    return np.geomspace(high, low, int(np.clip(1.5 + np.log(high / low) / np.log(ratio), 1, 10)))


class CorrelationEvidence(Evidence):
    """A tie is the correlation with the summed activity of the other members."""

    def __init__(self, weights: Array, states: Array, chance: Chance) -> None:
        super().__init__(weights, states)
        self.chance = chance

    def _ties(self, labels: Array) -> Array:
        ties = np.empty((3, *labels.shape))
        for layer, (row, within) in enumerate(zip(labels, self._within(labels), strict=True)):
            excess, density = self.chance.excess[layer], self.chance.density[layer]
            size, links, their_excess, their_density = (
                np.bincount(row, part)[row] - part
                for part in (np.ones(len(row)), within, excess, density)
            )
            size = np.maximum(size, 1)
            spread = np.sqrt(size + np.maximum(links - within, 0))
            variance = self.chance.between(layer, excess, their_excess / size)
            ties[:, layer] = within / spread, 1 / variance, density * their_density / spread
        return ties

    def _z_scores(self, tie: Array, precision: Array, density: Array) -> Array:
        return surprise(tie, 1 / precision, density)

    def thresholds(self) -> Array:
        lowest = min(self.chance.spread / np.sqrt(len(self.weights)), 0.2)
        return _ladder(lowest, 0.7 * float(self.weights.max()), 1.5)

    def stiffness(self, threshold: float) -> float:
        # Four nats against a switch, for ten members that correlate at twice the threshold.
        return max(threshold, min(4 * self.chance.spread**2 * (10 + 0.5 / threshold), 1.0))


class WeightEvidence(Evidence):
    """Ready-made weights have no surrogates, so the links between communities stand for chance."""

    def __init__(self, weights: Array, states: Array) -> None:
        super().__init__(weights, states)
        units = weights.shape[1]
        self.pairs = max(units * (units - 1), 1)
        self.sums = weights.sum(axis=(1, 2), dtype=float)
        self.squares = np.einsum("lij,lij->", weights, weights, dtype=float)
        mean = self.sums.mean() / self.pairs
        self.spread = float(np.sqrt(max(self.squares / self.pairs / len(weights) - mean**2, 0)))
        self.spread = max(self.spread, 1e-6 * abs(mean), 1e-30)

    def _ties(self, labels: Array) -> Array:
        within = self._within(labels)
        others = np.array([np.bincount(row)[row] - 1 for row in labels])
        outside = self.pairs * len(labels) - others.sum()
        background = (
            (self.sums.sum() - within.sum()) / outside if outside else within.sum() / others.sum()
        )
        explained = (within**2 / np.maximum(others, 1)).sum() + outside * background**2
        noise = (self.squares - explained) / max(self.pairs * len(labels) - within.size, 1)
        precision = others / max(noise, 0.01 * self.spread**2)
        return np.array([within / np.maximum(others, 1) - background, precision, 0 * precision])

    def _z_scores(self, tie: Array, precision: Array, density: Array) -> Array:
        return np.asarray(tie * np.sqrt(precision))

    def thresholds(self) -> Array:
        floor = max(self.sums.min() / self.pairs, 0)
        span = max(float(self.weights.max()) - floor, self.spread)
        return np.asarray(floor + _ladder(min(self.spread / 8, span / 20), 0.8 * span, 1.4))

    def stiffness(self, threshold: float) -> float:
        return max(threshold, 2 * self.spread)
