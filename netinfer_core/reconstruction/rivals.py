"""Is the fitted process noise really another coupling? Its residuals alone may look white."""

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.reconstruction.couplings import Coupling
from netinfer_core.reconstruction.least_squares import stable_inverse
from netinfer_core.reconstruction.node_fit import NodeFit, Round

RIVALS = ("linear", "sine", "phase")
#: The nodes with most process noise are tried, if it has enough degrees of freedom to hide links.
TRIED_NODES, LEAST_FREEDOM = 4, 25


def better_coupling(fits: list[NodeFit], now: Round) -> str:
    """Name a coupling that explains more, beyond the fitted one, than that one does, if any."""
    rows = now.instruments or now.rows
    problem = rows.terms.problem
    freedom = np.array([fit.noise_sums[2].sum() for fit in fits])
    if len(problem.links) > 1 or np.median(freedom) < LEAST_FREEDOM:
        return ""
    formulas = [Coupling.parse(kind).expression(problem.dynamics.variables) for kind in RIVALS]
    gains, fitted, sources = np.zeros(len(RIVALS)), 0.0, 0
    for node in np.argsort(-freedom)[:TRIED_NODES]:
        regression, possible = fits[node].regression(now), problem.possible[node]
        residuals, own = regression.residuals.ravel(), regression.own.shape[2]
        present = regression.whiten(regression.own, regression.links).reshape(residuals.size, -1)
        effect = present[:, own:] @ regression.weights
        fitted += effect @ effect - _explained(present[:, :own], effect)
        sources += possible.sum()
        already = _explained(present, residuals)
        for place, formula in enumerate(formulas):
            links = rows.stencil.average @ rows.terms.pairs(formula, node).compress(possible, 1)
            added = regression.whiten(regression.own, links).reshape(residuals.size, -1)[:, own:]
            gains[place] += _explained(np.hstack([present, added]), residuals) - already
    # Chance alone gives about one for each source.
    return RIVALS[gains.argmax()] if gains.max() > max(fitted, 2 * sources + 30) else ""


def _explained(columns: Array, target: Array) -> float:
    moments = target @ columns
    return float(moments @ stable_inverse(columns.T @ columns, moments))
