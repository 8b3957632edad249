"""Rewiring: beside Tigramite's RPCMCI

The case that RPCMCI is made for, and small enough for it: a linear network of 5 nodes, driven by
noise and sampled 1,000 times, whose links are drawn afresh once, at a random time. The process is
x[t + 1] = x[t] + 0.2 (−x[t] + J x[t]) + noise, with five links of size 0.7 to 1 and either sign.
RPCMCI is told that there are two regimes, one transition and a lag of one step, and runs with its
other defaults on one core. netinfer is given only `model="linear"`. A link error is a false or a
missed link in either epoch; each true epoch is compared with the regime that covers most of it.
Times are CPU seconds. RPCMCI needs the `bench` extra.
"""

import time

import numpy as np
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.rpcmci import RPCMCI

import netinfer_core as ni
from benchmarks.harness import publish, table, timed

NODES, SAMPLES, STEP, SEEDS = 5, 1000, 0.2, range(3)
POSSIBLE = ~np.eye(NODES, dtype=bool)


def draw(random):
    while True:
        weights = np.zeros((NODES, NODES))
        places = random.choice(np.flatnonzero(POSSIBLE), 5, replace=False)
        weights.flat[places] = random.uniform(0.7, 1, 5) * random.choice([-1, 1], 5)
        if np.linalg.eigvals(weights).real.max() < 0.5:
            return weights


def simulate(seed):
    random = np.random.default_rng(seed)
    wirings, change = [draw(random), draw(random)], int(random.uniform(0.35, 0.65) * SAMPLES)
    values = random.standard_normal((SAMPLES, NODES))
    for t, now in enumerate(values[:-1]):
        values[t + 1] += now + STEP * (wirings[t >= change] @ now - now)
    return values, wirings, change


def ours(values):
    """Return each sample's regime, and each regime's links as [target, source]."""
    found = ni.detect_rewiring(ni.Trajectory(np.arange(SAMPLES) * STEP, values), model="linear")
    regimes = np.sort(found.change_times).searchsorted(np.arange(SAMPLES) * STEP)
    return regimes, [epoch.present for epoch in found.epochs]


def theirs(values):
    found = RPCMCI(DataFrame(values), ParCorr(), seed=0).run_rpcmci(2, 1, n_jobs=1)
    graphs = [found["causal_results"][regime]["graph"][:, :, 1] for regime in range(2)]
    return found["regimes"].argmax(axis=0), [(graph == "-->").T for graph in graphs]


def row(name, method):
    errors, misplaced, seconds = [], [], []
    for seed in SEEDS:
        values, wirings, change = simulate(seed)
        spent, (regimes, links) = timed(lambda v=values: method(v), clock=time.process_time)
        parts = np.split(regimes, [change])
        usual = [np.bincount(part).argmax() for part in parts]
        wrong = [links[k] != (weights != 0) for k, weights in zip(usual, wirings, strict=True)]
        errors.append(int(np.sum(np.array(wrong) & POSSIBLE)))
        lost = sum((part != k).sum() for part, k in zip(parts, usual, strict=True))
        misplaced.append(lost if usual[0] != usual[1] else min(change, SAMPLES - change))
        seconds.append(spent)
    return {
        "Method": name,
        "Link errors in each record": ", ".join(map(str, errors)),
        "Samples in the wrong regime": ", ".join(map(str, misplaced)),
        "Median seconds": float(np.median(seconds)),
    }


if __name__ == "__main__":
    ours(simulate(0)[0])  # Load the kernels.
    publish(__file__, __doc__, table([row("netinfer", ours), row("RPCMCI", theirs)]))
