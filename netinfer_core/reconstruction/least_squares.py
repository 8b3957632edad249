"""Ordinary least squares on regression rows, by orthogonal factorisation."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from netinfer_core.base.progress import report
from netinfer_core.base.records import Array
from netinfer_core.reconstruction.estimators import Estimates
from netinfer_core.reconstruction.rows import Rows

#: A column that differs from the span of the others by less than this share adds nothing.
RANK_TOLERANCE = 1e-13
#: Nodes whose own terms are held at once, and rows whose residuals are tested.
BLOCK, TESTED_ROWS = 64, 512


def solve(
    rows: Rows, coupled: Callable[[Rows, Estimates], tuple[Array, Array]] | None = None
) -> Estimates:
    """Fit each equation of each node. A parameter in several equations gets their weighted mean.

    `coupled` is another way to fit the equation that links enter.
    """
    problem = rows.terms.problem
    dynamics, nodes = problem.dynamics, len(problem.possible)
    found = Estimates.empty(problem)
    found.freedom[:] = len(rows.stencil) - problem.unknowns
    precision = np.zeros_like(found.parameters)
    for equation, terms in enumerate(dynamics.terms):
        if equation == dynamics.driven:
            values, variances = (coupled or _solve_coupled)(rows, found)
        elif terms:
            blocks = [slice(start, start + BLOCK) for start in range(0, nodes, BLOCK)]
            fits = [_solve_uncoupled(rows, equation, block) for block in blocks]
            values, variances = (np.concatenate(part) for part in zip(*fits, strict=True))
        else:
            continue
        places = [dynamics.unknown.index(name) for name in terms]
        weights = 1 / np.maximum(variances, 1e-200)
        found.parameters[:, places] += weights * values
        precision[:, places] += weights
    found.parameter_variances = 1 / np.maximum(precision, 1e-200)
    found.parameters *= found.parameter_variances
    return found


def _solve_uncoupled(rows: Rows, equation: int, nodes: slice) -> tuple[Array, Array]:
    residuals = rows.target(equation, nodes)
    values, covariance = _regress(residuals, rows.own(equation, nodes))
    variance = _squares(residuals) / max(len(residuals) - values.shape[1], 1)
    variance *= _inflation(_correlation(residuals[:TESTED_ROWS]), len(residuals))
    return values, np.einsum("nkk->nk", covariance) * variance[:, None]


def _solve_coupled(rows: Rows, found: Estimates) -> tuple[Array, Array]:
    """Fill in the links, and return the coupled equation's own parameters with their variances."""
    problem = rows.terms.problem
    nodes, equation = len(problem.possible), problem.dynamics.driven
    own = np.zeros((2, nodes, len(problem.dynamics.terms[equation])))
    separately = np.arange(nodes)
    unrestricted = problem.possible.sum(axis=1) == nodes - 1
    if unrestricted.any() and (shared := rows.shared()):
        own[:] = _solve_shared(rows, *shared, found)
        separately = separately[~unrestricted]
        found.links[separately] = found.link_covariance[separately] = 0
    for node in separately.tolist():
        report(node / nodes, "Fitting nodes")
        own[:, node] = _solve_node(rows, node, found)
    # The mean square of a residual understates the errors when it is correlated in time.
    scale = _inflation(found.residual_correlation[:, equation], len(rows.stencil))
    scale *= found.residual_size[:, equation] ** 2
    found.link_covariance *= scale[:, None, None, None]
    found.residual_size /= rows.stencil.average.sum() / len(rows.stencil)
    return own[0], own[1] * scale[:, None]


def _solve_node(rows: Rows, node: int, found: Estimates) -> tuple[Array, Array]:
    problem, alone = rows.terms.problem, slice(node, node + 1)
    own = rows.own(problem.dynamics.driven, alone)
    table = np.hstack([*own, rows.links(node), rows.target(problem.dynamics.driven, alone)])
    triangle = np.triu(_factor(table)[0][: table.shape[1]])
    norms = _norms(triangle[:, :-1])
    balanced, projected = triangle[:-1, :-1] / norms, triangle[:-1, -1]
    if np.abs(balanced.diagonal()).min(initial=1) > RANK_TOLERANCE:
        root = solve_triangular(balanced, np.eye(len(balanced)))
    else:
        left, singular, right = np.linalg.svd(balanced)
        root = right.T / np.maximum(singular, RANK_TOLERANCE)
        projected = (singular > RANK_TOLERANCE) * (projected @ left)
    root /= norms[:, None]
    values = root @ projected
    residuals = (table @ np.append(values, -1))[:, None]
    squares = _squares(residuals)[0] + _rounding(table[:, -1:])[0]
    found.residual_size[node, problem.dynamics.driven] = np.sqrt(squares / found.freedom[node])
    found.residual_correlation[node, problem.dynamics.driven] = _correlation(residuals)[0]
    count, sources = len(own), np.flatnonzero(problem.possible[node])
    found.set_links(node, sources, values[count:], root[count:] @ root[count:].T)
    return values[:count], (root[:count] ** 2).sum(axis=1)


def _solve_shared(
    rows: Rows, design: Array, diffusive: bool, found: Estimates
) -> tuple[Array, Array]:
    """Factor the sources' columns once, and give each node its own constraint and parameters.

    A node may use every column but its own, or, with diffusive coupling, every column with
    coefficients that sum to zero. In the factor's coordinates either one forbids one direction.
    """
    nodes, equation = design.shape[1], rows.terms.problem.dynamics.driven
    middle = max(len(design) - TESTED_ROWS, 0) // 2
    tested = slice(middle, middle + TESTED_ROWS)
    columns = [rows.target(equation, slice(None)), *rows.own(equation, slice(None))]
    tested_design, *tested_columns = (part[tested].copy() for part in [design, *columns])
    rounding = _rounding(columns[0])
    report(0.1, "Factoring the design matrix")
    reflectors, blocks = _factor(design)
    for place, column in enumerate(columns):
        report(0.4 + 0.5 * place / len(columns), "Solving")
        # Applied from the right, to the transpose, nothing has to be copied.
        columns[place] = lapack.dgemqrt(reflectors, blocks, column.T, "R", overwrite_c=True)[0].T
    triangle = np.tril(reflectors[:nodes].T).T
    del reflectors
    floor, diagonal = RANK_TOLERANCE * _norms(triangle), triangle.diagonal()
    np.fill_diagonal(triangle, np.where(np.abs(diagonal) < floor, floor, diagonal))
    inverse = lapack.dtrtri(triangle)[0]

    forbidden = inverse.sum(axis=0)[:, None] if diffusive else inverse.T
    forbidden = forbidden / _norms(forbidden)
    allowed = []
    for column in columns:
        along = (forbidden * column[:nodes]).sum(axis=0)
        allowed.append(column[:nodes] - forbidden * along)
        column[nodes - 1] = along
    residuals, *own = (column[nodes - 1 :] for column in columns)
    values, covariance = _regress(residuals, own)
    squares = _squares(residuals) + rounding
    found.residual_size[:, equation] = np.sqrt(squares / np.maximum(found.freedom, 1))

    remainder = allowed[0] - sum(part * values[:, k] for k, part in enumerate(allowed[1:]))
    weights = blas.dtrsm(1.0, triangle, remainder)
    total = _squares(inverse.T)[:, None]
    variances = np.maximum(total - blas.dtrmm(1.0, inverse, forbidden) ** 2, 1e-15 * total)
    if own:
        shifts = np.array([blas.dtrmm(1.0, inverse, part) for part in allowed[1:]])
        variances = variances + np.einsum("ajn,nab,bjn->jn", shifts, covariance, shifts)
    misses = tested_columns[0] - tested_design @ weights
    misses -= sum(part * values[:, k] for k, part in enumerate(tested_columns[1:]))
    found.residual_correlation[:, equation] = _correlation(misses)
    variances = variances * _burstiness(misses, found.residual_size[:, equation] ** 2)
    found.links[:, :, 0], found.link_covariance[:, :, 0, 0] = weights.T, variances.T
    found.links[range(nodes), range(nodes)] = found.link_covariance[range(nodes), range(nodes)] = 0
    return values, np.einsum("nkk->nk", covariance)


def _factor(matrix: Array) -> tuple[Array, Array]:
    """Return the blocked Householder factorisation."""
    columns = np.empty(matrix.shape, order="F")
    for start in range(0, len(matrix), BLOCK):  # twice as quick as one large transposition
        columns[start : start + BLOCK] = matrix[start : start + BLOCK]
    block = min(*matrix.shape, int(np.clip(matrix.shape[1] // 8, 16, 192)))
    return lapack.dgeqrt(block, columns, overwrite_a=True)[:2]


def _regress(targets: Array, columns: list[Array]) -> tuple[Array, Array]:
    """Fit a few columns `[row, node]` for every node at once, leaving residuals in `targets`."""
    count, nodes = len(columns), targets.shape[1]
    gram, moments = np.empty((nodes, count, count)), np.empty((nodes, count))
    for a, column in enumerate(columns):
        moments[:, a] = np.einsum("tn,tn->n", column, targets)
        for b in range(a + 1):
            gram[:, a, b] = gram[:, b, a] = np.einsum("tn,tn->n", column, columns[b])
    covariance = stable_inverse(gram)
    values = np.einsum("nab,nb->na", covariance, moments)
    for a, column in enumerate(columns):
        targets -= column * values[:, a]
    return values, covariance


def stable_inverse(gram: Array, vector: Array | None = None) -> Array:
    """Invert Gram matrices, or apply one's inverse to a vector.

    A direction that a matrix lacks gets a huge variance, not an error.
    """
    norms = np.sqrt(np.abs(np.einsum("...kk->...k", gram)))
    norms = np.where(norms > 0, norms, 1.0)
    scale = norms[..., None] * norms[..., None, :]
    balanced = gram / scale + 1e-14 * np.eye(gram.shape[-1])
    if vector is None:
        return np.linalg.inv(balanced) / scale
    return np.linalg.solve(balanced, vector / norms) / norms


def _squares(columns: Array) -> Array:
    return np.einsum("tn,tn->n", columns, columns)


def _norms(columns: Array) -> Array:
    norms = np.sqrt(_squares(columns))
    return np.where(norms > 0, norms, 1.0)


def _rounding(targets: Array) -> Array:
    """Return the sum of squares that rounding alone would leave, so that no error is zero."""
    return (1e-15 * _norms(targets)) ** 2


def _correlation(residuals: Array) -> Array:
    return np.einsum("tn,tn->n", residuals[1:], residuals[:-1]) / _norms(residuals) ** 2


def _burstiness(residuals: Array, overall: Array) -> Array:
    """Return a factor for the variances of nodes whose residuals come in bursts, as at spikes."""
    if len(residuals) < TESTED_ROWS:
        return np.ones(residuals.shape[1])
    squares = residuals**2 / overall.clip(1e-300)
    level = squares.mean(axis=0).clip(1e-100)
    factor = np.maximum(1 / level, np.sqrt(np.mean(squares**2, axis=0) / 3) / level)
    return np.where(factor > 2, factor.clip(max=10), 1)


def _inflation(correlation: Array, rows: int) -> Array:
    positive = np.minimum(correlation, 1 - 1 / rows) * (correlation > 4 / np.sqrt(rows))
    return (1 + positive) / (1 - positive)
