"""Fitting the variances of measurement noise and process noise, variable by variable."""

import numpy as np

from netinfer_core.base.records import Array

#: A variance falls by at most this factor in one update.
LARGEST_FALL = 0.1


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


def update(
    measurement: Array, process: Array, sums: Array, fitted: int
) -> tuple[Array, Array, float]:
    """Take a scoring step on the likelihood, given the sums from `kalman.smooth`.

    The information is that of a random walk seen through noise, with the same shares of the
    degrees of freedom. `fitted` coefficients have absorbed some noise. The last value returned
    is the size of the step in standard errors.
    """
    walk_squares, walk_expected, walk, noise_squares, noise = np.maximum(sums, 1e-300)
    freedom = (walk + noise).sum()
    restored = freedom / max(freedom - fitted, 1)
    walk_score = (restored * walk_squares / walk_expected - 1) * walk
    noise_score = restored * noise_squares - noise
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
