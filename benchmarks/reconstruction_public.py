"""Reconstruction of other people's data

Default settings, with the `linear` model unless one is named. The files are read from the folder
`../shared/data/trajectories`, which is not part of the project. DREAM4 is simulated gene
expression (5 runs of 21 samples), and NetSim simulated fMRI (50 subjects; Smith et al. 2011). The
baseline is linear regression of forward differences. The two masses are an experiment of Schmidt &
Lipson (2009), fitted from the positions alone, and the pelt counts are those of 1900 to 1920.
"""

from pathlib import Path

import numpy as np

import netinfer_core as ni
from benchmarks.harness import publish, table
from netinfer_core.reconstruction.scores import auroc

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "trajectories"


def networks(folder):
    """Yield the name, runs and true links of each simulated data set."""
    for number in (1, 2):
        runs = np.loadtxt(folder / f"dream4_{number}.tsv", skiprows=1).reshape(5, 21, 11)
        truth = np.zeros((10, 10))
        for source, target, link in np.loadtxt(folder / f"dream4_{number}_truth.tsv", str):
            truth[int(target[1:]) - 1, int(source[1:]) - 1] = link
        yield f"DREAM4 {number}", [ni.Trajectory(run[:, 0], run[:, 1:]) for run in runs], truth
    runs = np.loadtxt(folder / "netsim.csv", skiprows=1, delimiter=",").reshape(50, 200, 17)
    truth = np.loadtxt(folder / "netsim_truth.csv", delimiter=",") * (1 - np.eye(15))
    yield "NetSim", [ni.Trajectory(run[:, 1], run[:, 2:]) for run in runs], truth


def ranking(runs, truth):
    """Return the AUROC of the baseline and of the default estimator, by two rankings each."""
    states = np.vstack([run.values[:-1, :, 0] for run in runs])
    changes = np.vstack([np.diff(run.values[:, :, 0], axis=0) for run in runs])
    states, changes = states - states.mean(axis=0), changes - changes.mean(axis=0)
    weights, squares = np.linalg.lstsq(states, changes)[:2]
    errors = np.sqrt(np.outer(squares, np.linalg.inv(states.T @ states).diagonal()))
    fit = ni.reconstruct(runs, model="linear")
    rankings = {
        "Baseline, by t": weights.T / errors,
        "Default, by weight ÷ error": fit.weights / fit.std_errors,
        "Baseline, by weight": weights.T,
        "Default, by weight": fit.weights,
    }
    return {name: auroc(np.abs(evidence), truth) for name, evidence in rankings.items()}


def coefficients(folder):
    """Return the name, fitted value and reference value of each coefficient of the real data."""
    rows = np.loadtxt(folder / "two_masses.txt", comments="%")
    trials = [rows[rows[:, 0] == trial] for trial in np.unique(rows[:, 0])]
    masses = ni.reconstruct([ni.Trajectory(t[:, 1], t[:, 2:4]) for t in trials], model="spring")
    rows = np.loadtxt(folder / "lynx_hare.csv", skiprows=1, delimiter=",")
    pelts = ni.reconstruct(ni.Trajectory(rows[:, 0], rows[:, 1:]), model="lotka-volterra")
    return [
        ("`spring`: mass 2 → mass 1", masses.weights[0, 1], 77),
        ("`spring`: mass 1 → mass 2", masses.weights[1, 0], 32),
        ("`spring`: stiffness of mass 1", masses.parameters["k"][0], 85),
        ("`spring`: stiffness of mass 2", masses.parameters["k"][1], 35),
        ("`lotka-volterra`: hare → lynx", pelts.weights[0, 1], 0.025),
        ("`lotka-volterra`: lynx → hare", pelts.weights[1, 0], -0.027),
    ]


if __name__ == "__main__":
    columns = ("Coefficient", "Default", "Approximate reference")
    publish(
        __file__,
        __doc__,
        "## AUROC",
        table([{"Data": name, **ranking(runs, truth)} for name, runs, truth in networks(FOLDER)]),
        "## Coefficients",
        table([dict(zip(columns, row, strict=True)) for row in coefficients(FOLDER)]),
    )
