"""Regression rows: a stencil applied to a model's terms. Solvers see nothing else."""

from dataclasses import dataclass

import numpy as np

from netinfer_core.base.records import Array
from netinfer_core.reconstruction.expressions import ONE, ZERO, Expression
from netinfer_core.reconstruction.splitting import separate
from netinfer_core.reconstruction.stencils import Stencil
from netinfer_core.reconstruction.terms import Terms


@dataclass(frozen=True, eq=False)
class Rows:
    """For each node, `target = own @ parameters + links @ weights`, up to noise."""

    terms: Terms
    stencil: Stencil

    def target(self, equation: int, nodes: slice) -> Array:
        """Return the change that the known part of an equation leaves over, `[row, node]`."""
        change = self.stencil.change @ self.terms.states[:, nodes, equation]
        if (known := self.terms.problem.dynamics.known_part[equation]) != ZERO:
            change -= self._averaged(known, nodes)
        return change

    def own(self, equation: int, nodes: slice) -> list[Array]:
        """Return a column `[row, node]` for each unknown parameter of an equation."""
        terms = self.terms.problem.dynamics.terms[equation]
        return [self._averaged(term, nodes) for term in terms.values()]

    def links(self, node: int) -> Array:
        """Return the columns of a node's possible links, source by source."""
        problem = self.terms.problem
        columns = self.stencil.average @ self.terms.links(node)
        possible = np.repeat(problem.possible[node], len(problem.links))
        return self.terms.check_finite(columns[:, possible])

    def shared(self) -> tuple[Array, bool] | None:
        """Return the columns `[row, source]` that all targets share, if they do.

        They do when the coupling is v(source), or v(source) − v(target), which the flag marks.
        """
        links = self.terms.problem.links
        products = separate(links[0]) if len(links) == 1 else None
        if products is None or any(u.symbols and v.symbols for u, v in products):
            return None
        sent = sum((u * v for u, v in products if v != ONE), ZERO)
        kept = sum((u for u, v in products if v == ONE), ZERO)
        if kept != ZERO and self.terms.own(sent + kept, 0).any():
            return None
        return self._averaged(sent, slice(None)), kept != ZERO

    def _averaged(self, expression: Expression, nodes: slice) -> Array:
        return self.terms.check_finite(self.stencil.average @ self.terms.own(expression, nodes))
