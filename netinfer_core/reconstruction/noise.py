"""Fitting the variances of measurement noise and process noise, variable by variable."""

import numpy as np

from netinfer_core.base.records import Array

#: A variance falls by at most this factor in one update.
LARGEST_FALL = 0.1
#: A process noise that rests on fewer degrees of freedom than this leans on the other nodes.
BORROWED_FREEDOM = 100


def first_guess(residuals: Array, steps: Array) -> tuple[Array, Array]:
    """Split one-step residuals `[time, ...]` into measurement variance and process variance a time.

    Measurement noise enters two steps in a row with opposite signs, and process noise only one.
    """
    taken, pairs = max(np.count_nonzero(steps), 1), max(np.count_nonzero(steps[1:] * steps[:-1]), 1)
    total = np.einsum("t...,t...->...", residuals, residuals) / taken
    shared = np.einsum("t...,t...->...", residuals[1:], residuals[:-1]) / pairs
    measurement = np.clip(-shared, 1e-3 * total, total / 2)
    # Process noise that this test cannot see starts small, and the likelihood raises it.
    process = total - 2 * measurement
    process = np.where(process > total / 4, process, 1e-7 * total)
    return measurement, process / (steps.sum() / taken)


def restricted(sums: Array, absorbed: Array, fitted: int) -> Array:
    """Put back into the sums of `kalman.smooth` the noise that `fitted` coefficients took up.

    `absorbed` holds the sums for a forcing like the error of the fit, which shows whose noise that
    was. Slow regressors take mostly process noise, of which a record may show very little.
    """
    total = np.sum(absorbed[0] * absorbed[2] / absorbed[1].clip(1e-300) + absorbed[3])
    restored = sums.copy()
    restored[[0, 3]] += absorbed[[0, 3]] / max(total, 1e-300) * fitted
    return restored


def pooled(process: Array, freedom: Array, variance: Array) -> Array:
    """Raise each `process[node, variable]` towards the network's, as far as it is in doubt.

    A level that comes out too low by chance would make a node's errors far too small.
    """
    usual = np.median(process / variance.clip(1e-300), axis=0) * variance
    doubt = BORROWED_FREEDOM / (BORROWED_FREEDOM + freedom[:, None])
    return process + doubt**2 * np.maximum(usual - process, 0)


def update(measurement: Array, process: Array, sums: Array) -> tuple[Array, Array, float]:
    """Take a scoring step on the likelihood, given the sums from `kalman.smooth`.

    The information is that of a random walk seen through noise, with the same shares of the
    degrees of freedom. The last value returned is the size of the step in standard errors.
    """
    walk_squares, walk_expected, walk, noise_squares, noise = np.maximum(sums, 1e-300)
    walk_score = (walk_squares / walk_expected - 1) * walk
    noise_score = noise_squares - noise
    share = walk / (walk + noise)
    both = noise * share * (1 + share) / 2
    walk_information, noise_information = walk - both, np.maximum(noise - both, 1e-3 * noise)
    # The process noise that is known, from the neighbours, is in `level` but cannot be lowered.
    level = walk / walk_expected
    least_walk = -(1 - LARGEST_FALL) * process / level
    walk_step = noise_step = np.zeros_like(walk)
    for _ in range(8):
        walk_step = np.maximum((walk_score - both * noise_step) / walk_information, least_walk)
        noise_step = (noise_score - both * walk_step) / noise_information
        noise_step = np.clip(noise_step, LARGEST_FALL - 1, 100)
    moved = walk_information * walk_step**2 + noise_information * noise_step**2
    return measurement * (1 + noise_step), process + level * walk_step, np.sqrt(moved.max() / 2)
