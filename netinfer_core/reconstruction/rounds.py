"""The likelihood estimator's outer loop: start, refine every node in rounds, and collect."""

from dataclasses import replace

import numpy as np

from netinfer_core.base.progress import report, stage
from netinfer_core.base.records import Array
from netinfer_core.reconstruction import (
    corrections,
    filling,
    least_squares,
    noise,
    rivals,
    stencils,
)
from netinfer_core.reconstruction.estimators import Estimates
from netinfer_core.reconstruction.node_fit import NodeFit, Round
from netinfer_core.reconstruction.rows import Rows
from netinfer_core.reconstruction.terms import Problem, Terms

ORDER, MOST_ROUNDS = 10, 12
#: Residuals below this share of the rate of change leave no noise to model. Uneven steps err
#: unevenly, so there it pays for longer to weight them.
CLEAN, CLEAN_UNEVEN = 1e-6, 1e-9
#: With fewer steps than this for each unknown, the two kinds of noise are hard to tell apart.
SHORT = 15
#: A path is driven by noise if less than this share of one step's motion lasts into the next.
JAGGED = 0.25
#: A round of more operations than this is not spent on the last standard error of convergence.
COSTLY = 5e11
#: Above this many nodes, the covariances of whole rows take too much memory to keep.
MOST_JOINT_NODES = 160


def fit(problem: Problem) -> Estimates:
    """Fit every node by likelihood, or by plain least squares where that is at least as good."""
    return settle(problem)[0]


def settle(problem: Problem) -> tuple[Estimates, list[NodeFit], Round | None]:
    """Fit, and return also the nodes' fits and their last round. Clean data has neither."""
    problem = replace(problem, samples=filling.bridgeable(problem.samples))
    samples = problem.samples
    steps, taken = samples.steps, samples.steps > 0
    problem.require(
        int(taken.sum()),
        f" Times at which a signal is missing for over {filling.LONGEST_BRIDGE} samples in a row "
        "do not count." * (not samples.complete.all()),
    )
    rows = Rows(
        Terms(problem, filling.filled(samples), samples.inputs), stencils.integrals(steps, ORDER)
    )
    stepwise = Rows(rows.terms, rows.stencil.rows(taken))
    with stage("First fit", 0, 0.15):
        start = least_squares.solve(stepwise)
    changes = np.diff(rows.terms.states[:, :, problem.dynamics.driven], axis=0)[taken[:-1]]
    rate = np.sqrt(np.mean(changes**2, axis=0)) / steps[taken].mean()
    clean = CLEAN if steps.max() < 1.5 * steps[taken].min() else CLEAN_UNEVEN
    left = start.residual_size[:, problem.dynamics.driven]
    if samples.complete.all() and np.median(left - clean * rate) <= 0:
        # Only now are better errors worth having: a noisy fit starts more safely from wide ones.
        with stage("Finding the errors", 0.15, 1):
            return least_squares.solve(stepwise, probed=True), [], None
    with stage("Fitting the noise", 0.15, 1):
        fits, last, jagged = _refine(rows, start)
    found, plain = _collect(problem, fits), None
    if taken.sum() < SHORT * problem.unknowns.max():
        plain = least_squares.solve(Rows(rows.terms, stencils.integrals(steps, 1).rows(taken)))
        if _as_good(plain, found, problem.possible):
            found = plain
    else:
        found.better_coupling = rivals.better_coupling(fits, last)
    if jagged:
        process = np.array([fit.process[problem.dynamics.driven] for fit in fits])
        found.widen(corrections.small_sample_factor(rows.terms, process))
        if found is not plain and len(problem.dynamics.variables) == 1:
            slopes = np.array([fit.slope for fit in fits])
            corrections.undo_trapezoid(found, slopes, np.median(steps[taken]))
    return found, fits, last


def _as_good(plain: Estimates, found: Estimates, possible: Array) -> bool:
    """Say whether forward differences gain more in variance than they lose in squared bias."""
    ours, theirs = (np.einsum("ijaa->ija", fit.link_covariance)[possible] for fit in (found, plain))
    # The squared difference of the two is the squared bias plus that gain.
    apart = (plain.links - found.links)[possible] ** 2
    return bool(np.sum(apart / ours) < 2 * np.sum(1 - theirs / ours))


def _refine(rows: Rows, start: Estimates) -> tuple[list[NodeFit], Round, bool]:
    """Return the settled fits, their last round, and whether the path was jagged."""
    problem, stencil, smoothed = rows.terms.problem, rows.stencil, rows.terms.states
    samples, steps = problem.samples, problem.samples.steps
    fits, typical_step = _first_fits(rows, start), np.median(steps[steps > 0])
    recorded = (
        np.where(samples.derived, np.nan, samples.states)
        if any(samples.derived)
        else samples.states
    )
    variance = smoothed.var(axis=0)
    variance[:, problem.dynamics.angles] = 1
    unseen = np.where(samples.derived, 1, 0.01) * variance
    doubt = np.where(np.isnan(recorded), unseen, [fit.measurement for fit in fits])
    forward, trapezoid, lower = (stencils.integrals(steps, n) for n in (1, 2, ORDER - 2))
    bounds = _bounds(smoothed)
    slack = 3 if smoothed.size * problem.unknowns.max() ** 2 > COSTLY else 1
    filtered, lag, before = smoothed, 0.0, np.inf
    for number in range(MOST_ROUNDS):
        instruments, jagged = None, False
        rule, roughness = stencil, stencil.average - lower.average
        # Regression on a path that process noise has moved is biased by about half the root of
        # this share, in standard errors.
        wander = np.array([fit.process for fit in fits]) * steps.sum() / variance.clip(1e-300)
        if np.quantile(wander.max(axis=1), 0.75) > 0.25:
            foreseen, lasting = _foreseen(filtered, steps)
            instruments = Rows(Terms(problem, foreseen.clip(*bounds), samples.inputs), forward)
            if jagged := np.median(lasting.max(axis=1)) < JAGGED:  # no polynomial follows it
                rule, roughness = trapezoid, roughness * 0
        if lag:
            # Euler steps of length `lag` obey x' = F − lag F'/2 + lag² F''/12.
            curvature = (trapezoid.average - rule.average) * min(lag / typical_step, 1) ** 2
            rule = replace(rule, average=rule.average - rule.change * (lag / 2) + curvature)
        rows = Rows(Terms(problem, smoothed.clip(*bounds, out=smoothed), samples.inputs), rule)
        now = Round(rows, instruments, roughness, recorded, doubt, number > 0)
        filtered, smoothed, doubt = (np.empty_like(smoothed) for _ in range(3))
        for node, node_fit in enumerate(fits):
            report(1 - 0.6 ** (number + node / len(fits)))
            filtered[:, node], smoothed[:, node], doubt[:, node] = node_fit.refine(now)
        _share_noise(fits, variance)
        lag, lag_moved = _next_lag(lag, fits, typical_step)
        moved, noise_moved = np.quantile([(f.moved, f.noise_moved) for f in fits], 0.9, axis=0)
        # While the steps shrink fast, the next one can be foretold to be negligible.
        settled = moved * min(moved / before, 1) < 0.3 * slack
        settled &= max(noise_moved, lag_moved) < 2 * slack
        if number and (settled or max(moved, before, lag_moved) < 0.3):
            break
        before = max(moved, 1e-9)
    return fits, now, jagged


def _share_noise(fits: list[NodeFit], variance: Array) -> None:
    """Let the whole network settle the noise levels that a single node leaves in doubt."""
    sums = np.stack([fit.noise_sums for fit in fits], axis=1)
    process = noise.pooled(np.array([fit.process for fit in fits]), sums, variance)
    measurement = noise.needed(np.array([fit.measurement for fit in fits]), sums)
    for node, node_fit in enumerate(fits):
        node_fit.process = process[node]
        node_fit.measurement = np.maximum(measurement[node], node_fit.rounding)


def _bounds(states: Array) -> tuple[Array, Array]:
    """Keep a path near the recorded range and on its side of zero, where formulas are finite."""
    low, high = states.min(axis=0), states.max(axis=0)
    margin = 0.1 * (high - low)
    return (
        low - np.where(low >= 0, np.minimum(margin, low / 2), margin),
        high + np.where(high <= 0, np.minimum(margin, -high / 2), margin),
    )


def _next_lag(lag: float, fits: list[NodeFit], step: float) -> tuple[float, float]:
    """Return the step of the Euler scheme that made the data, and how far it just moved.

    It stays zero, as for anything measured, unless the evidence is overwhelming.
    """
    information = sum(fit.checks.lag_information for fit in fits)
    change = sum(fit.checks.lag_score for fit in fits) / max(information, 1e-300)
    if not lag and change * np.sqrt(information) < 6:
        return 0.0, 0.0
    better = float(np.clip(lag + change, 0, step))
    return better, abs(better - lag) * np.sqrt(information / len(fits))


def _first_fits(rows: Rows, start: Estimates) -> list[NodeFit]:
    terms, problem, everyone = rows.terms, rows.terms.problem, slice(None)
    parameters = dict(zip(problem.dynamics.unknown, start.parameters.T, strict=True))
    levels = []
    for d, formula in enumerate(problem.dynamics.drift):
        drift = terms.own(formula, everyone, **parameters)
        if d == problem.dynamics.driven:
            drift = drift + terms.drive(start.links)
        residuals = rows.stencil.change @ terms.states[:, :, d] - rows.stencil.average @ drift
        levels.append(noise.first_guess(terms.check_finite(residuals), problem.samples.steps))
    measurement, process = np.stack(levels, axis=2)
    # Weights that are mostly noise would exaggerate the noise that sources pass on.
    standing = start.links**2 > np.einsum("ijaa->ija", start.link_covariance)
    links = np.where(standing, start.links, 0)
    rounding = (1e-13 * np.abs(terms.states).max(axis=0)).clip(1e-30) ** 2
    measurement = np.maximum(measurement, rounding)
    process = np.maximum(process, rounding / problem.samples.steps.sum())
    return [
        NodeFit(
            i,
            np.append(start.parameters[i], links[i, sources]),
            measurement[i],
            process[i],
            rounding[i],
        )
        for i, sources in enumerate(problem.possible)
    ]


def _foreseen(filtered: Array, steps: Array) -> tuple[Array, Array]:
    """Guess the middle of each step from the past. Also return how much of a motion lasts."""
    before = np.append(0.0, steps[:-1])
    ratio = np.divide(steps, before, out=np.zeros_like(steps), where=before > 0).clip(max=2)
    changes = np.diff(filtered, axis=0, prepend=filtered[:1])
    carried = changes * ratio[:, None, None]
    lasting = np.einsum("tnd,tnd->nd", carried[:-1], changes[1:])
    lasting /= np.maximum(np.einsum("tnd,tnd->nd", carried, carried), 1e-300)
    return filtered + carried * (lasting.clip(0, 1) / 2), lasting


def _collect(problem: Problem, fits: list[NodeFit]) -> Estimates:
    found, own, steps = (
        Estimates.empty(problem),
        len(problem.dynamics.unknown),
        problem.samples.steps,
    )
    if len(problem.links) == 1 and len(fits) <= MOST_JOINT_NODES:
        found.row_covariance = np.zeros((len(fits),) * 3)
    for node, node_fit in enumerate(fits):
        checks, values = node_fit.checks, node_fit.coefficients
        covariance = checks.covariance * max(checks.inflation, 1)
        found.parameters[node] = values[:own]
        found.parameter_variances[node] = covariance.diagonal()[:own]
        sources = np.flatnonzero(problem.possible[node])
        found.set_links(node, sources, values[own:], covariance[own:, own:])
        # The halves must also differ by a fifth of the weights, since long records show anything.
        evidence = np.sum(values[own:] ** 2 / covariance.diagonal()[own:].clip(1e-300))
        found.held_out_excess[node] = checks.held_out_loss / (checks.allowed_loss + evidence / 100)
    found.freedom[:] = np.count_nonzero(steps) - problem.unknowns
    found.measurement_noise = np.sqrt([fit.measurement for fit in fits])
    found.process_noise = np.sqrt([fit.process for fit in fits])
    found.residual_size = found.process_noise / np.sqrt(steps[steps > 0].mean())
    found.residual_correlation = np.array([fit.checks.correlation for fit in fits])
    return found
