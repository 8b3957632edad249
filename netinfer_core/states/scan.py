"""The contrast between the blocks before and after a boundary, against permuted blocks.

Everything works on the matrix of inner products between blocks, so its cost does not depend on
how many units or pairs there are.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numba import njit

from netinfer_core.base.records import Array

SURROGATES = 499
LEAST_P_VALUE = 1 / (1 + SURROGATES)
_FEWEST_TO_PERMUTE = 16


@dataclass(frozen=True)
class Stretch:
    """The contrast at each inner edge of a stretch, and the largest in each of its surrogates."""

    times: Array
    contrast: Array
    surrogates: Array

    @cached_property
    def _moments(self) -> tuple[float, float]:
        return float(self.surrogates.mean()), max(float(self.surrogates.std()), 0.3)

    def scaled(self, contrast: Array) -> Array:
        """Return a z score among the surrogates, which is comparable between stretches."""
        return (contrast - self._moments[0]) / self._moments[1]

    def relative_to(self, score: float) -> Array:
        """Return the contrast as a multiple of that which has this z score."""
        return self.contrast / max(self._moments[0] + score * self._moments[1], 0.3)


class Scan:
    """One set of features over blocks of time.

    With `gap` 1, products of neighbouring blocks are left out, so a short memory is no evidence.
    """

    def __init__(self, edges: Array, products: Array, gap: int, random: np.random.Generator):
        self.edges, self.products, self.gap = edges, products, gap
        self._middles = (edges[:-1] + edges[1:]) / 2
        self._state = random.bit_generator.random_raw(1)
        self._rounding = 1e-9 * np.abs(products).max() + 1e-300
        self._stretches: dict[tuple[int, int], Stretch] = {}

    def halved(self) -> "Scan":
        """Return the scan over blocks twice as long."""
        firsts = np.arange(0, len(self.products) - 1, 2)
        sizes = np.diff(np.append(firsts, len(self.products)))
        sums = np.add.reduceat(np.add.reduceat(self.products, firsts, 0), firsts, 1)
        edges = np.append(self.edges[firsts], self.edges[-1])
        return Scan(
            edges, sums / np.outer(sizes, sizes), self.gap, np.random.default_rng(self._state)
        )

    def stretch(self, start: float, stop: float) -> Stretch:
        """Scan the blocks between two times."""
        first, last = span = tuple(self._middles.searchsorted([start, stop]).tolist())
        if span not in self._stretches:
            contrast, largest = np.zeros(max(last - first - 1, 0)), np.zeros(SURROGATES)
            if last - first >= 4:
                similar = _standardised(self.similarities(first, last))
                _scan(similar, self.gap, self._state + np.uint64(first), contrast, largest)
                if not self.gap and last - first < _FEWEST_TO_PERMUTE:
                    largest = self._rotated(first, last)
            times = self.edges[first + 1 : max(last, first + 1)]
            self._stretches[span] = Stretch(times, contrast / self._inflation, largest)
        return self._stretches[span]

    def similarities(self, first: int, last: int) -> Array:
        """Return cosines about the stretch's mean, which make a loud block count as one."""
        return self._cosines(self._centred(first, last))

    def _centred(self, first: int, last: int) -> Array:
        part = self.products[first:last, first:last]
        means = part.mean(axis=0)
        return np.asarray(part - means - means[:, None] + means.mean())

    def _cosines(self, products: Array) -> Array:
        size = np.sqrt(np.maximum(products.diagonal(0, -2, -1), self._rounding))
        # A block's own share of the mean would make quiet blocks resemble each other.
        count = products.shape[-1]
        apart = products * (1 - np.eye(count))
        rows = apart.sum(axis=-1, keepdims=True) / (count - 2)
        apart += rows.sum(axis=-2, keepdims=True) / (count - 1) - rows - rows.swapaxes(-1, -2)
        return np.asarray(apart / size[..., None] / size[..., None, :])

    def _rotated(self, first: int, last: int) -> Array:
        """A few blocks have too few orders, so mix them by random rotations."""
        count = last - first
        draws = np.random.default_rng([int(self._state[0]), first]).normal(
            size=(SURROGATES, count, count - 1)
        )
        axes = np.linalg.qr(draws - draws.mean(axis=1, keepdims=True))[0]
        powers = np.linalg.eigvalsh(self._centred(first, last))[1:]
        contrasts = np.zeros((SURROGATES, count - 1))
        mixed = _standardised(self._cosines(axes * powers @ axes.transpose(0, 2, 1)))
        for similar, contrast in zip(mixed, contrasts, strict=True):
            _scan(similar, self.gap, self._state, contrast, np.zeros(0))
        return np.asarray(contrasts.max(axis=1))

    def lagged(self, boundaries: list[float]) -> tuple[float, float]:
        """Return the memory left within the stretches between boundaries.

        The first number is the correlation between neighbouring blocks, and the second a z score
        for that at the next two lags.
        """
        next_door, along_rows, near, count, variance = 0.0, 0.0, 0.0, 1e-9, 1e-9
        places = self._middles.searchsorted(boundaries)
        for first, last in pairwise(places):
            if last - first >= 6:
                similar = self.similarities(first, last)
                far = similar[np.triu_indices(len(similar), 2)]
                next_door += (similar.diagonal(1) - far.mean()).sum()
                along_rows += len(similar) * _along_rows(similar, 1) + 1
                near += sum((similar.diagonal(lag) - far.mean()).sum() for lag in (2, 3))
                count, variance = count + len(similar), variance + 2 * len(similar) * far.var()
        return max(next_door, along_rows) / count, near / np.sqrt(variance)

    @cached_property
    def _inflation(self) -> float:
        """How much neighbours that resemble each other widen the contrast's distribution."""
        if not self.gap or len(self.products) < 8:
            return 1.0
        similar = self.similarities(0, len(self.products))
        lags = [(similar.diagonal(lag).mean(), _along_rows(similar, lag)) for lag in (1, 2, 3)]
        first, second, third = np.array(lags)
        # Changes make the resemblance fall evenly with the lag, and memory makes it fall steeply.
        shared = (first - second) - np.maximum(second - third, 0) / 2
        return 1 + 2 * float(np.clip(shared / np.maximum(1 - second, 0.05), 0, 0.5).max())


def _along_rows(similar: Array, lag: int) -> float:
    """Return how alike blocks a lag apart look to the other blocks.

    Neurons that are each memoryless can still share a slow fluctuation, and only this shows it.
    """
    places = np.arange(len(similar))
    others = (places != places[:-lag, None]) & (places != places[lag:, None])
    early, late = (rows[others] - rows[others].mean() for rows in (similar[:-lag], similar[lag:]))
    return float(early @ late / (np.sqrt((early @ early) * (late @ late)) + 1e-12))


def _standardised(similar: Array) -> Array:
    pairs = similar[..., *np.triu_indices(similar.shape[-1], 1)][..., None, :]
    spread = np.maximum(pairs.std(axis=-1, keepdims=True), 1e-3)
    return np.ascontiguousarray((similar - pairs.mean(axis=-1, keepdims=True)) / spread)


@njit(cache=True, nogil=True)
def _scan(similar: Array, gap: int, state: Array, contrast: Array, largest: Array) -> None:
    """Fill `contrast` for the real order of the blocks, and `largest` for shuffled orders."""
    count = len(similar)
    order, bits = np.arange(count), state[0]
    # sums[a, b] adds up the pairs of blocks from a to b - 1 that are more than the gap apart.
    sums = np.zeros((count + 1, count + 1))
    for surrogate in range(-1, len(largest)):
        for first in range(count - 1 - gap, -1, -1):
            row, running = similar[order[first]], 0.0
            above, here = sums[first + 1], sums[first]
            for last in range(first + gap + 1, count):
                running += row[np.uint32(order[np.uint32(last)])]
                here[np.uint32(last + 1)] = above[np.uint32(last + 1)] + running
        for edge in range(2 + gap, count - 1 - gap):
            best, width = 0.0, 2 + 2 * gap
            while True:
                start, stop = max(edge - width, 0), min(edge + width, count)
                left, right = edge - start, stop - edge
                pairs_left = (left - gap) * (left - gap - 1) / 2
                pairs_right = (right - gap) * (right - gap - 1) / 2
                pairs_across = left * right - gap
                across = sums[start, stop] - sums[start, edge] - sums[edge, stop]
                distance = sums[start, edge] / pairs_left + sums[edge, stop] / pairs_right
                distance -= 2 * across / pairs_across
                spread = np.sqrt(1 / pairs_left + 1 / pairs_right + 4 / pairs_across)
                best = max(best, distance / spread)
                if start == 0 and stop == count:
                    break
                width *= 2
            if surrogate < 0:
                contrast[edge - 1] = best
            else:
                largest[surrogate] = max(largest[surrogate], best)
        for place in range(count - 1, 0, -1):
            bits = bits * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = np.int64((bits >> np.uint64(33)) % np.uint64(place + 1))
            order[place], order[other] = order[other], order[place]
