"""Calibration of the links called

Each row pools six networks of 16 nodes, reconstructed with default settings at a false discovery
rate of 5%. Measurement noise is a share of each variable's standard deviation, and process noise
η is white. Links in rows that were set aside count as missed. Coverage is the share of intervals
± 1.96 `std_errors` that hold the truth: about `estimates` for all pairs, and about the shrunk
`weights` for the true links. (Shrinkage puts an absent link's weight nearly always inside.)
A network that the noise drives to infinity is replaced by that of the next seed.

Tigramite's PCMCI runs on the first network, with partial correlations at lag one and the
same level, on the coupled variable (its sine, for phases). It gets the thinning,
by 1, 4 or 16, that misses fewest links. It is not given the equations.
"""

from contextlib import suppress
from itertools import islice

import numpy as np

import netinfer_core as ni
from benchmarks.harness import publish, table
from benchmarks.reconstruction_peers import pcmci_links

NETWORKS, PEER_NETWORKS = 6, 1
CHAOTIC = "rossler-asynchronous-chaotic"
LINEAR = {"model": "linear", "runs": 1, "strength": 0.25}
# Each system with its process noise and measurement noise.
SYSTEMS = {
    "Rössler, sine": ({"model": CHAOTIC, "sampling_rate": 50}, 100, 0.02, 0.05),
    "Rössler, diffusive": ({"model": "rossler", "sampling_rate": 50}, 100, 0.005, 0.01),
    "Lorenz": ({"model": "lorenz", "sampling_rate": 100}, 40, 0.5, 0.05),
    "Kuramoto": ({"model": "kuramoto", "sampling_rate": 20}, 200, 0.1, 0.05),
    "Kuramoto, rate 2": ({"model": "kuramoto", "sampling_rate": 2}, 500, 0.1, 0.05),
    "FitzHugh–Nagumo": ({"model": "fitzhugh-nagumo", "sampling_rate": 10}, 300, 0.01, 0.05),
}  # fmt: skip
# These come to rest, so they show nothing without process noise.
NOISE_DRIVEN = {
    "Linear": ({**LINEAR, "sampling_rate": 10}, 1500, 1.0, 0.3),
    "Linear, rate 4": ({**LINEAR, "sampling_rate": 4}, 2500, 1.0, 0.3),
}


def bounded(**settings):
    for seed in range(5 * NETWORKS):
        with suppress(ni.NetinferError):
            yield ni.simulate(seed=seed, nodes=16, **settings)
    raise SystemExit(f"Too few networks stay bounded: {settings}")


def row(name, settings, duration, process, measurement):
    counts, peer = np.zeros(7), np.zeros(3)
    noise = {"process_noise": process, "noise_kind": "white", "measurement_noise": measurement}
    for place, dataset in enumerate(
        islice(bounded(duration=duration, **noise, **settings), NETWORKS)
    ):
        truth, pairs = dataset.truth.weights, ~np.eye(16, dtype=bool)
        links = truth != 0
        fit = ni.reconstruct(dataset.recording, model=settings["model"])
        counts += [
            fit.present.sum(),
            (fit.present & ~links).sum(),
            links.sum(),
            (links & ~fit.present).sum(),
            (np.abs(fit.estimates - truth) < 1.96 * fit.std_errors)[pairs].mean(),
            (np.abs(fit.weights - truth) < 1.96 * fit.std_errors)[links].sum(),
            (~fit.trusted).mean(),
        ]
        if place < PEER_NETWORKS:
            tries = (pcmci_links(dataset, 0.05, stride) for stride in (1, 4, 16))
            called = max(tries, key=lambda called: (called & links).sum())
            peer += [(links & ~called).sum() / links.sum(), (called & ~links).sum(), called.sum()]
    called, false, real, missed, covered, covered_links, aside = counts
    shares = {
        "False": false / max(called, 1),
        "Missed": missed / real,
        "Coverage": covered / NETWORKS,
        "Coverage, true links": covered_links / real,
        "Rows set aside": aside / NETWORKS,
        "PCMCI false": peer[1] / max(peer[2], 1),
        "PCMCI missed": peer[0] / PEER_NETWORKS,
    }
    noise = {"Measurement": f"{measurement:.0%}", "Process η": process}
    return {"System": name, **noise, **{key: f"{share:.1%}" for key, share in shares.items()}}


def rows():
    for name, (settings, duration, process, measurement) in (SYSTEMS | NOISE_DRIVEN).items():
        if name in SYSTEMS:
            yield row(name, settings, duration, 0, measurement)
        yield row(name, settings, duration, process, 0)
        yield row(name, settings, duration, process, measurement)


if __name__ == "__main__":
    publish(__file__, __doc__, table(list(rows())))
