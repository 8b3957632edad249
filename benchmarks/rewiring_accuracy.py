"""Rewiring: dates and false alarms

Chaotic Rössler networks with sine coupling, integrated by SciPy (`benchmarks/rewired_rossler.py`)
and analysed with no settings but the model and the coupling. Each record draws its size (16, 24 or
32 nodes), its length and step (100 and 0.05, 100 and 0.02, or 200 and 0.05), its measurement noise
(0, 0.1% or 0.5%), the solver's tolerance (1e-6 or 1e-9) and its times of change (between 10% and
90% of the record, at least 15% apart). Three in ten of the possible links exist, with weights of
0.05 to 0.1. A change is found if it is dated within 5% of the record. A record raises a false
alarm if it reports any other.
"""

import sys

import numpy as np

import netinfer_core as ni
from benchmarks.harness import publish, table
from benchmarks.rewired_rossler import few_links, module, own_parameters, record

CASES = {
    "Three links change": ([few_links], 12),
    "A module is rewired": ([module], 8),
    "Three changes, of both kinds": ([few_links, module, few_links], 8),
    "Own parameters change, then three links": ([own_parameters, few_links], 8),
    "Own parameters only": ([own_parameters], 20),
    "Steady": ([], 60),
}


def trial(seed, events):
    random = np.random.default_rng([seed, len(events)])
    shares = np.sort(random.uniform(0.1, 0.9, len(events)))
    while (np.diff(shares) < 0.15).any():
        shares = np.sort(random.uniform(0.1, 0.9, len(events)))
    duration, step = [(100, 0.05), (100, 0.02), (200, 0.05)][random.integers(3)]
    design = {
        "nodes": int(random.choice([16, 24, 32], p=[0.5, 0.25, 0.25])),
        "noise": random.choice([0, 0.001, 0.005]),
        "rtol": random.choice([1e-6, 1e-9]),
    }
    changes = list(zip(shares, events, strict=True))
    recording, wirings = record(seed, changes, duration=duration, step=step, **design)
    found = ni.detect_rewiring(recording, model="rossler", coupling="sine", compare=False)
    steps = np.diff(wirings, axis=0) != 0
    real = steps.any(axis=(1, 2))
    apart = np.abs(shares[real, None] - found.change_times / duration)
    dated = []
    for share, links, distances in zip(shares[real], steps[real], apart, strict=True):
        if (distances <= 0.05).any():
            change = found.changes[distances.argmin()]
            called, covered = (
                change.sizes != 0,
                change.earliest <= share * duration <= change.latest,
            )
            counts = links.sum(), (called & links).sum(), (called & ~links).sum()
            dated.append((distances.min(), covered, *counts))
    alarm = bool((~(apart <= 0.05).any(axis=0)).any())
    print(seed, design, duration, step, shares * duration, found.change_times, file=sys.stderr)
    return real.sum(), dated, alarm, len(found.own_change_nodes) > 0


def row(number, name, events, count):
    real, dated, alarms, own = zip(
        *(trial(1000 * number + k, events) for k in range(count)), strict=True
    )
    cells = {"Case": name, "Records with a false alarm": f"{sum(alarms)} of {count}"}
    cells["Records with own changes noted"] = f"{sum(own)} of {count}"
    if sum(real):
        errors, covered, links, found, false = np.array([one for part in dated for one in part]).T
        cells |= {
            "Changes found": f"{len(errors)} of {sum(real)}",
            "Median error": f"{np.median(errors):.2%}",
            "Largest error": f"{errors.max():.2%}",
            "Inside the interval": f"{covered.sum():.0f} of {len(errors)}",
            "Changed links found": f"{found.sum():.0f} of {links.sum():.0f}",
            "False links": f"{false.sum():.0f}",
        }
    return cells


if __name__ == "__main__":
    rows = [row(number, name, *case) for number, (name, case) in enumerate(CASES.items())]
    publish(__file__, __doc__, table(rows))
