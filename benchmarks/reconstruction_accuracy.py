"""Accuracy of reconstruction

Networks have 32 nodes and half of all possible links. Clean records last T = 20 at rate 200, and
the figure is the largest error of a weight, as the median over seven networks.

On noisy records the figure is the Frobenius error over the norm of the true matrix, as the mean
over three networks. Measurement noise is a share of each variable's standard deviation. Our
estimators run with their defaults and are not told the nodes' parameters. PySINDy gets the true
terms of the coupled equation, and for every record the best, judged against the truth, of four
smoothing windows and six weak-form windows, each with three thresholds.
"""

import numpy as np
import pysindy

import netinfer_core as ni
from benchmarks import reconstruction_peers as peers
from benchmarks.harness import publish, table
from netinfer_core.reconstruction.scores import largest_error, relative_error

REGIMES = [f"rossler-{a}synchronous-{b}" for a in ("", "a") for b in ("periodic", "chaotic")]
NOISY = {
    "Rössler, sine": {"model": REGIMES[3], "duration": 100, "sampling_rate": 50, "strength": 0.1},
    "Kuramoto": {"model": "kuramoto", "duration": 200, "sampling_rate": 20, "strength": 0.05},
    "Rössler, diffusive": {"model": "rossler", "duration": 100, "sampling_rate": 50},
    "Lorenz, diffusive": {"model": "lorenz", "duration": 20, "sampling_rate": 200, "strength": 0.1},
}


def weights(dataset, estimator):
    known = {name: dataset.known[name] for name in ("model", "coupling")}
    return ni.reconstruct(dataset.recording, estimator=estimator, **known).weights


def clean_row(model):
    errors = []
    for seed in range(7):
        dataset = ni.simulate(seed=seed, model=model, duration=20, sampling_rate=200)
        rows = peers.differenced(*peers.recorded(dataset), pysindy.FiniteDifference(order=8))
        found = [weights(dataset, "likelihood"), weights(dataset, "direct")]
        found.append(peers.sindy_weights(rows, 32, [0])[0])
        errors.append([largest_error(guess, dataset.truth.weights) for guess in found])
    columns = ("Default", "Direct", "PySINDy, 8th order")
    return {"Regime": model, **dict(zip(columns, np.median(errors, axis=0), strict=True))}


def noisy_row(name, noise):
    errors = []
    for seed in range(3):
        dataset = ni.simulate(seed=seed, measurement_noise=noise, process_noise=0, **NOISY[name])
        truth = dataset.truth.weights
        ours = [relative_error(weights(dataset, kind), truth) for kind in ("likelihood", "direct")]
        errors.append([*ours, peers.tuned_sindy_error(dataset)])
    default, direct, sindy = np.mean(errors, axis=0)
    return {
        "System": name,
        "Noise": f"{noise:.1%}",
        "Default": default,
        "Direct": direct,
        "PySINDy, tuned": sindy,
        "Default ÷ PySINDy": default / sindy,
    }


if __name__ == "__main__":
    publish(
        __file__,
        __doc__,
        "## Clean data",
        table([clean_row(model) for model in REGIMES]),
        "## Measurement noise",
        table([noisy_row(name, noise) for name in NOISY for noise in (0.001, 0.01, 0.05)]),
    )
