"""How large a correlation chance gives each pair of units, and how surprising a real one is."""

from dataclasses import dataclass

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.states.activity import Correlated, correlation

_LEAST_PAIRS = 200
_MOST_SURROGATES = 12


@dataclass(frozen=True)
class Chance:
    """The variance of chance correlations, `[window]` for units without memory, and more for some.

    `excess[window, unit]` is what bursts or slow fluctuations add, as a multiple.
    `density[window, unit]` is zero for a silent unit.
    """

    variance: Array
    excess: Array
    density: Array

    def between(self, window: int, first: Array, second: Array) -> Array:
        """Return the variance for units of these excesses. It grows only if both have memory."""
        typical = max(float(self.excess[window].mean()), 0.25)
        shared = np.minimum(first * second / typical, 3 * np.maximum(first, second))
        return np.asarray(self.variance[window] * (1 + shared))

    @property
    def spread(self) -> float:
        """The standard deviation of a typical chance correlation."""
        return float(np.sqrt(np.median(self.variance * (1 + self.excess.mean(axis=1)))))


def measure_chance(
    activity: Correlated, windows: Array, scale: float, baseline: float, shifts: np.random.Generator
) -> Chance:
    """Measure chance on surrogates, in which each unit is rotated in time within each window."""
    density = np.array([activity.density(start, stop, scale) for start, stop in windows])
    variance = np.array([1 / max(activity.samples(b - a, scale), 1) for a, b in windows])
    active = density > 0
    partners = active * (active.sum(axis=1, keepdims=True) - 1)
    repeats = min(-(-_LEAST_PAIRS // density.size), _MOST_SURROGATES)
    squares = np.zeros(density.shape)
    for window, (start, stop) in enumerate(windows):
        for _ in range(repeats):
            surrogate = correlation(activity.covariance(start, stop, scale, baseline, shifts))
            squares[window] += np.einsum("ij,ij->i", surrogate, surrogate)
    squares /= repeats * variance[:, None]
    of_unit = squares.sum(axis=0) / np.maximum(partners.sum(axis=0), 1)
    of_window = (squares.sum(axis=1) + 20) / (partners @ of_unit + 20)
    return Chance(variance, np.maximum(np.outer(of_window, of_unit) - 1, 0), density)


def surprise(correlations: Array, variance: Array, density: Array) -> Array:
    """Return z scores that hold for few spikes as well as for many.

    `density` is the product of the two sides'. It gives the coincidences expected by chance, and
    the z score is the signed root of their Poisson deviance.

    >>> dense, sparse = surprise(np.array(0.3), np.array(0.0025), np.array([50, 0.01]))
    >>> round(float(dense), 1), round(float(sparse), 1)
    (6.1, 2.5)
    """
    gaussian = np.sqrt(-np.log1p(-np.minimum(correlations**2, 0.98)) / variance)
    expected = np.clip(density**2 / variance, 1e-9, 1e6)
    extra = gaussian * np.sqrt(expected)
    deviance = 2 * ((expected + extra) * np.log1p(extra / expected) - extra)
    return np.where(correlations > 0, np.sqrt(np.maximum(deviance, 0)), -gaussian)
