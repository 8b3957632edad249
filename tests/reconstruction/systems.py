"""Networks whose equations are written afresh, to test `reconstruct` on."""

from functools import cache

import numpy as np
import pytest
from scipy.integrate import solve_ivp

BOTH = pytest.mark.parametrize("estimator", ["likelihood", "direct"])
SINE = {"model": "rossler", "coupling": "sine"}


def network(seed, nodes, strength, density=0.5):
    random = np.random.default_rng(seed)
    links = (random.random((nodes, nodes)) < density) & ~np.eye(nodes, dtype=bool)
    return random, links * random.uniform(0.5, 1, links.shape) * strength


def solved(rates, start, times):
    def flat(time, state):
        return np.ravel(rates(time, *state.reshape(start.shape)))

    found = solve_ivp(flat, times[[0, -1]], start.ravel(), "DOP853", times, rtol=1e-12, atol=1e-12)
    return found.y.reshape(*start.shape, -1).T


def stepped(rates, start, step, count, noise, seed, every=1):
    """Euler–Maruyama."""
    kicks = np.random.default_rng(seed).normal(size=(count, *start.shape)) * np.sqrt(step)
    path = [start]
    for kick in kicks:
        path.append(path[-1] + step * np.array(rates(0, *path[-1])) + noise * kick)
    return np.arange(count + 1)[::every] * step, np.array(path)[::every].transpose(0, 2, 1)


def blurred(values, share, seed=0):
    return values + share * values.std(axis=0) * np.random.default_rng(seed).normal(
        size=values.shape
    )


def rossler_system(nodes, synchronous=False):
    random, weights = network(1, nodes, 0.15 if synchronous else 0.1)
    a, b, c = random.uniform([[0.1], [0.2], [5]], [[0.2], [1], [9]], (3, nodes))
    if synchronous:
        a, b, c = 0.2, 1.7, 4

    def rates(time, x, y, z):
        pull = weights @ x - weights.sum(axis=1) * x if synchronous else weights @ np.sin(x)
        return -y - z + pull, x + a * y, b + z * (x - c)

    start = random.uniform([[-5], [-5], [0]], [[5], [5], [1]], (3, nodes))
    return rates, start, weights, {"a": a, "b": b, "c": c}


@cache
def rossler(nodes=12, duration=60, step=0.02, synchronous=False):
    rates, start, weights, parameters = rossler_system(nodes, synchronous)
    times = np.arange(0, duration, step)
    return times, solved(rates, start, times), weights, parameters


def kuramoto_system(nodes, seed=2, symmetric=False):
    random, weights = network(seed, nodes, 0.05)
    if symmetric:
        weights = np.triu(weights) + np.triu(weights).T
    speeds = random.permutation(np.linspace(-2, 2, nodes))

    def rates(time, phase):
        return [speeds + (weights * np.sin(phase - phase[:, None])).sum(axis=1)]

    return rates, random.uniform(-3, 3, (1, nodes)), weights


@cache
def kuramoto(nodes=8, noise=0.0, symmetric=False):
    rates, start, weights = kuramoto_system(nodes, symmetric=symmetric)
    times = np.arange(0, 100, 0.1)
    phases = solved(rates, start, times)[:, :, 0]
    return times, phases + noise * np.random.default_rng(0).normal(size=phases.shape), weights


@cache
def linear(seed, nodes=12, count=40_000, every=5):
    random, weights = network(seed, nodes, 0.6, 0.2)
    weights *= random.choice([-1, 1], weights.shape)

    def rates(time, x):
        return [weights @ x - 1.5 * x]

    return *stepped(rates, np.zeros((1, nodes)), 0.02, count, 1, seed, every), weights


def error(fit, weights):
    return np.linalg.norm(fit.weights - weights) / np.linalg.norm(weights)


def assert_calibrated(fit, weights, found=0.9):
    pairs, links = ~np.eye(len(weights), dtype=bool), weights != 0
    assert 0.7 < np.std(((fit.estimates - weights) / fit.std_errors)[pairs]) < 1.25
    assert (fit.present & ~links).sum() <= 0.12 * fit.present.sum()
    assert fit.present[links].mean() >= found
    assert fit.trusted.mean() > 0.9
