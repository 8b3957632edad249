"""For each node: can the data determine its inputs, and does the model fit?"""

from dataclasses import dataclass

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.reconstruction.estimators import Estimates
from netinfer_core.reconstruction.result import MISFIT, SOUND, UNDETERMINED
from netinfer_core.reconstruction.splitting import separate
from netinfer_core.reconstruction.terms import Problem, Terms

#: Scales are measured on this many samples, and on this many sources of each node.
TIMES, SOURCES = 200, 12
LEAST_FREEDOM = 5

STILL = "The signal never changes, so nothing shows what drives it."
SHORT = "The record is too short for so many unknowns. Record for longer or add runs."
ALIKE = (
    "The sources move too much alike for their effects to be told apart at this noise level "
    "(synchrony, or too short a record). Record transients, perturb the nodes or add runs."
)
CORRELATED = (
    "The model does not fit: what it leaves unexplained is not noise. Try another model or "
    "coupling, or look for a node or an input that was not recorded."
)
UNSTABLE = (
    "The model does not fit: the weights from one half of the record fail to predict the other. "
    "The network may have changed, or the model may lack a term."
)


@dataclass(frozen=True, eq=False)
class Scales:
    """Yardsticks in the units of a node's rate of change, so that no test depends on units.

    `rate[node]` is the size of that rate. `reach[target, source]` is what a link of unit weight
    would add to it, were the two nodes independent. `terms` holds the samples used.
    """

    rate: Array
    reach: Array
    terms: Terms

    @classmethod
    def measure(cls, problem: Problem) -> "Scales":
        """Measure them on a spread of the recorded samples."""
        samples, driven = problem.samples, problem.dynamics.driven
        starts = np.flatnonzero(samples.steps)
        # Multiples of the golden ratio cannot fall in step with an oscillation.
        times = starts[np.unique((np.arange(TIMES) * 0.618034 % 1 * len(starts)).astype(int))]
        states = samples.states[times]
        changes = samples.states[times + 1, :, driven] - states[:, :, driven]
        changes /= samples.steps[times, None]
        rate = np.sqrt(np.nansum(changes**2, axis=0) / np.isfinite(changes).sum(axis=0).clip(1))
        for time, node, variable in np.argwhere(np.isnan(states)):
            seen = np.flatnonzero(~np.isnan(samples.states[:, node, variable]))
            nearest = seen[np.abs(seen - times[time]).argmin()]
            states[time, node, variable] = samples.states[nearest, node, variable]
        terms = Terms(problem, states, None)
        return cls(rate, _reach(terms), terms)


def _reach(terms: Terms) -> Array:
    problem, nodes = terms.problem, terms.states.shape[1]
    if len(problem.links) > 1:  # the weight of an expansion is already a rate
        return np.ones((nodes, nodes))
    if products := separate(problem.links[0]):
        sizes = np.array([np.mean(terms.sent(u) ** 2, axis=0) for u, _ in products])
        return np.sqrt(sizes.T @ np.array([terms.sent(v).var(axis=0) for _, v in products]))
    couple, shuffled = problem.dynamics.couple, np.roll(terms.states, len(terms.states) // 3, 0)
    targets = terms.states.swapaxes(0, 1)[:, :, None]
    return np.array([couple(problem.links[0], own, shuffled).std(axis=0) for own in targets])


def judge(
    found: Estimates, errors: Array, clear: Array, scales: Scales, tolerated_correlation: float
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return each node's verdict and its reason.

    `errors` are the links' standard errors, and `clear` the sizes of those beyond doubt.
    """
    problem = scales.terms.problem
    drive = sum(
        scales.terms.received(link, found.links[:, :, term], slice(None))
        for term, link in enumerate(problem.links)
    )
    drive = np.std(drive, axis=0)
    # What is left on clean data is the smooth error of the solver that made it.
    matters = found.residual_size > np.maximum(0.01 * drive, 1e-5 * scales.rate)
    chance = 4 / np.sqrt(np.maximum(found.freedom, 1))
    correlated = found.residual_correlation > np.maximum(tolerated_correlation, chance)
    hidden = errors * scales.reach > scales.rate[:, None]
    tests = [
        (scales.rate == 0, UNDETERMINED, STILL),
        (found.freedom < LEAST_FREEDOM, UNDETERMINED, SHORT),
        (matters & correlated, MISFIT, CORRELATED),
        (matters & (found.held_out_excess > 1), MISFIT, UNSTABLE),
        (hidden.sum(axis=1) >= problem.possible.sum(axis=1).clip(1, 2), UNDETERMINED, ALIKE),
        (_blurred(errors, clear, drive, scales), UNDETERMINED, ALIKE),
    ]
    failed, verdicts, reasons = zip(*tests, strict=True)
    return (
        tuple(np.select(failed, verdicts, SOUND).tolist()),
        tuple(np.select(failed, reasons, "").tolist()),
    )


def _blurred(errors: Array, clear: Array, drive: Array, scales: Scales) -> Array:
    """Find the rows whose typical error is larger than the links that they are likely to hold."""
    problem, states = scales.terms.problem, scales.terms.states
    count = problem.possible.sum(axis=1)
    targets = np.arange(len(count))[:, None]
    ranks = np.linspace(0, count.clip(1) - 1, min(SOURCES, max(count.max(), 1)), axis=1)
    sources = np.argsort(~problem.possible, axis=1, kind="stable")[targets, ranks.astype(int)]
    signals = problem.dynamics.couple(problem.links[0], states[:, :, None], states[:, sources])
    spread = signals.std(axis=0)
    together = np.var((signals / np.where(spread > 0, spread, np.inf)).sum(axis=2), axis=0)
    sampled = sources.shape[1]
    likeness = np.clip((together - sampled) / max(sampled * (sampled - 1), 1), 0, 1)
    # The whole fitted input, shared equally among the sources.
    share = drive / np.sqrt(count * (1 + (count - 1) * likeness)).clip(1)
    error = errors[targets, sources]
    effect = error * (spread if len(problem.links) == 1 else 1)
    blurred = np.median(effect, axis=1) > 2 * share
    blurred &= np.median(error * scales.reach[targets, sources], axis=1) > 0.003 * scales.rate
    if clear.size >= len(count) / 2:
        blurred &= np.median(error, axis=1) > np.median(clear) / 3
    return blurred
