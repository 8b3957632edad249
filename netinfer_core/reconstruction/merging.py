"""Merging neighbouring whitened equations, where they say nearly the same.

Sums over separate runs of white noise are white, so a fit to them has exact standard errors. It
only loses the little that the columns vary within a run, and is that many times cheaper.
"""

import numpy as np
from scipy.sparse import csr_array

from netinfer_core.base.records import Array

#: With fewer unknowns a node, forming the normal equations is not what takes the time.
FEWEST_UNKNOWNS = 300
#: The share of the information that may be lost in each variable.
LOSS = 0.01
WIDTHS = np.array([1, 2, 3, 4, 6, 8, 16])
#: Merging leaves at least this many equations for each unknown.
SPARE = 3
FIRST_WIDTH = 4


def widths(columns: Array, error: Array | None) -> Array | None:
    """Return how many equations of each variable can be merged, or None if too few to pay.

    The information is judged on what a typical `error` of the coefficients does to the equations,
    whose `columns` are `[time, variable, coefficient]`. The first round has none to go by, but it
    only has to denoise the path.
    """
    times, size, count = columns.shape
    most = max(times // (SPARE * count), 1)
    if error is None:
        return np.full(size, min(most, FIRST_WIDTH)) if most > 1 else None
    effect = (columns.reshape(-1, count) @ error).reshape(times, size)
    whole, kept = np.sum(effect**2, axis=0), []
    for width in WIDTHS:
        sums = np.add.reduceat(effect, np.arange(0, times, width))
        kept.append(np.sum(sums**2, axis=0) / width)
    allowed = np.logical_and.accumulate(whole - kept <= LOSS * whole.sum())
    chosen = np.where(allowed, WIDTHS[:, None], 1).max(axis=0)
    # The variable that says most must still determine every coefficient.
    main = whole.argmax()
    chosen[main] = min(most, chosen[main])
    return chosen if np.mean(1 / chosen) < 0.8 else None


def matrix(widths: Array, edges: Array) -> tuple[csr_array, Array]:
    """Return the orthonormal rows that merge `[time × variable]`, and the row at each edge.

    No run crosses one of the `edges`, which are times from 0 to the end.

    >>> merge, edges = matrix(np.array([4]), np.array([0, 4, 5]))
    >>> merge.toarray().tolist(), edges.tolist()
    ([[0.5, 0.5, 0.5, 0.5, 0.0], [0.0, 0.0, 0.0, 0.0, 1.0]], [0, 1, 2])
    """
    size, times = len(widths), np.arange(edges[-1])
    elapsed = times - np.repeat(edges[:-1], np.diff(edges))
    starts = ((times[:, None] - elapsed[:, None] % widths) * size + np.arange(size)).ravel()
    firsts, rows, counts = np.unique(starts, return_inverse=True, return_counts=True)
    merge = csr_array((counts[rows] ** -0.5, (rows, np.arange(len(rows)))))
    return merge, np.searchsorted(firsts, edges * size)
