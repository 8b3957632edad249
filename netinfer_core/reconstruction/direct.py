"""The paper's method: differentiate the recording and solve by least squares."""

from typing import ClassVar

from pydantic import field_validator

from netinfer_core.base.errors import NetinferError
from netinfer_core.base.settings import setting
from netinfer_core.reconstruction.estimators import Estimates, Estimator
from netinfer_core.reconstruction.terms import Problem


class Direct(Estimator, kind="direct", label="Direct (the paper's method)"):
    """Exact and very fast on clean, finely sampled data, and helpless against measurement noise."""

    # Central differences correlate neighbouring residuals by up to a half on their own.
    tolerated_correlation: ClassVar[float] = 0.75

    order: int = setting(
        8, "Order of the derivatives", "An even number; higher is more exact on clean data.",
        ge=2, le=12,
    )  # fmt: skip

    @field_validator("order")
    @classmethod
    def _even(cls, order: int) -> int:
        if order % 2:
            raise NetinferError("Central differences have an even order. Use 2, 4, 6, 8, 10 or 12.")
        return order

    def estimate(self, problem: Problem) -> Estimates:
        # SciPy loads only when there is something to fit.
        from netinfer_core.reconstruction import least_squares, rows, stencils, terms

        samples = problem.samples.only(problem.samples.complete)
        stencil = stencils.derivatives(samples.steps, self.order)
        problem.require(
            len(stencil),
            f" Each equation of this estimator needs {self.order + 1} complete samples in a row; "
            "the default estimator needs two.",
        )
        evaluated = terms.Terms(problem, samples.states, samples.inputs)
        return least_squares.solve(rows.Rows(evaluated, stencil))

    def describe(self) -> str:
        return (
            f"Derivatives were taken by central differences of order {self.order}, and each node's "
            "inputs and parameters were found by least squares (Shandilya & Timme, 2011)."
        )

    def cost(self, nodes: int, samples: int, variables: int) -> tuple[float, float]:
        values = nodes * samples
        seconds = 0.01 + 3e-8 * values * variables + 1.5e-10 * values * nodes
        return seconds, 8.0 * (values * (variables + 5) + 12 * nodes**2)
