"""The order in which the optimiser's moves are tried."""

from dataclasses import dataclass

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.states.optimiser import cut_strands, grow_strands, move_strands
from netinfer_core.states.partitions import match_layers

_MOST_LEVELS = 12
_MOST_PASSES = 8
_MOST_ROUNDS = 4
_WORTHWHILE = 1e-3


@dataclass
class Search:
    """One maximisation. `left` holds the resolution, and `state` is the random state."""

    weights: Array
    left: Array
    right: Array
    links: Array
    state: Array

    def best(self) -> Array:
        """Return the best labels found."""
        labels = np.tile(np.arange(self.weights.shape[1], dtype=np.uint32), (len(self.weights), 1))
        total = self.climb(labels, np.zeros_like(self.links), 0.0)
        match_layers(self.links, labels, True)
        for _ in range(_MOST_ROUNDS):
            if self.climb(labels, self.links, total * _WORTHWHILE) <= total * _WORTHWHILE:
                break
        return labels

    def climb(self, labels: Array, links: Array, enough: float, weakest: float = 0.0) -> float:
        """Move ever larger strands, from single nodes up to communities. Return the gain."""
        problem = (self.weights, self.left, self.right, links, labels)
        layers, count = labels.shape
        strands = np.tile(np.arange(count, dtype=np.uint32), (layers, 1))
        total = 0.0
        for _ in range(_MOST_LEVELS):
            for _ in range(_MOST_PASSES):
                gain = move_strands(*problem, strands, count, self.state)
                gain += match_layers(links, labels, True)
                total += gain
                if gain <= max(enough, total * _WORTHWHILE):
                    break
            parts = cut_strands(links, labels, strands, count, weakest)
            count = grow_strands(*problem, strands, parts, self.state)
            if count == parts:
                break
        return total
