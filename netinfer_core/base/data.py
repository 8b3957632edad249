"""The three kinds of recording. Each checks itself, so that analyses can trust it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from netinfer_core.base.errors import NetinferError
from netinfer_core.base.records import Array, Record


def _numbers(values: Any, what: str, dtype: type = np.float64) -> Array:
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        return np.asarray(values, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise NetinferError(f"{what} must be an array of real numbers: {error}") from None


def _names(given: Sequence[Any], count: int, what: str) -> tuple[str, ...]:
    names = tuple(str(name) for name in (given if len(given) else range(count)))
    if len(names) != count:
        raise NetinferError(f"There are {count} {what}s but {len(names)} {what} names.")
    if len(set(names)) < count:
        repeated = Counter(names).most_common(1)[0][0]
        raise NetinferError(f"Two {what}s are both called {repeated!r}. Rename one.")
    return names


@dataclass(frozen=True, eq=False)
class Trajectory(Record):
    """One run of continuous signals, `values[time, node, variable]`. NaN marks a gap.

    `values[time, node]` serves for one variable. `variables` is empty when they have no names.
    `inputs[time, node]` is a known external drive. `time_unit` only labels the axis.
    """

    times: Array
    values: Array
    names: Sequence[str] = ()
    variables: Sequence[str] = ()
    inputs: Array | None = None
    time_unit: str = "s"

    def __post_init__(self) -> None:
        times, values = _numbers(self.times, "Times"), _numbers(self.values, "Values")
        if values.ndim == 2:
            values = values[:, :, None]
        if values.ndim != 3 or times.shape != values.shape[:1] or not values.size:
            raise NetinferError(
                "Values must be shaped [time, node, variable], with a row for each time; "
                f"got times {times.shape} and values {values.shape}."
            )
        if not np.isfinite(times).all() or np.isinf(values).any():
            raise NetinferError("Times and values must be finite. Mark a missing value with NaN.")
        if (stalled := np.flatnonzero(np.diff(times) <= 0)).size:
            raise NetinferError(
                f"Times must increase, but {times[stalled[0] + 1]:g} follows "
                f"{times[stalled[0]]:g}. Give separate runs as separate trajectories."
            )
        inputs = None if self.inputs is None else _numbers(self.inputs, "Inputs")
        if inputs is not None and inputs.shape != values.shape[:2]:
            raise NetinferError(f"Inputs must be shaped [time, node]; got {inputs.shape}.")
        has_variables = len(self.variables) > 0
        self._set(
            times=times,
            values=values,
            inputs=inputs,
            names=_names(self.names, values.shape[1], "node"),
            variables=_names(self.variables, values.shape[2], "variable") if has_variables else (),
        )


@dataclass(frozen=True, eq=False, init=False)
class SpikeTrains(Record):
    """One array of spike times in seconds for each unit, recorded from `start` to `stop`.

    The span defaults to the first and last spike. Spikes outside a given span are left out.
    """

    trains: tuple[Array, ...]
    start: float
    stop: float
    names: tuple[str, ...]

    def __init__(
        self,
        trains: Sequence[Any],
        start: float | None = None,
        stop: float | None = None,
        names: Sequence[Any] = (),
    ) -> None:
        arrays = [_numbers(train, "Spike times") for train in trains]
        if any(train.ndim != 1 or not np.isfinite(train).all() for train in arrays):
            raise NetinferError("Give one flat array of finite spike times for each unit.")
        arrays = [train if (train[1:] >= train[:-1]).all() else np.sort(train) for train in arrays]
        firing = [train for train in arrays if train.size]
        if not arrays or (not firing and None in (start, stop)):
            raise NetinferError("There are no spikes.")
        start = float(min(train[0] for train in firing) if start is None else start)
        stop = float(max(train[-1] for train in firing) if stop is None else stop)
        if not -np.inf < start < stop < np.inf:
            raise NetinferError(f"The recording must stop ({stop:g}) after it starts ({start:g}).")
        self._set(
            trains=tuple(t[t.searchsorted(start) : t.searchsorted(stop, "right")] for t in arrays),
            start=start,
            stop=stop,
            names=_names(names, len(arrays), "unit"),
        )

    @property
    def counts(self) -> Array:
        """The number of spikes of each unit."""
        return np.array([train.size for train in self.trains])


@dataclass(frozen=True, eq=False, init=False)
class TemporalNetwork(Record):
    """A stack of matrices, `weights[layer, node, node]`, held as float32.

    `windows[layer]` is the (start, stop) of each layer, one time unit each by default.
    """

    weights: Array
    windows: Array
    names: tuple[str, ...]

    def __init__(self, weights: Any, windows: Any = None, names: Sequence[Any] = ()) -> None:
        stack = np.ascontiguousarray(_numbers(weights, "Weights", np.float32))
        if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.size:
            raise NetinferError(f"Weights must be shaped [layer, node, node]; got {stack.shape}.")
        if not np.isfinite([stack.min(), stack.max()]).all():
            raise NetinferError("Weights must be finite. Use 0 where there is no link.")
        if windows is None:
            windows = np.arange(len(stack))[:, None] + [0, 1]
        spans = _numbers(windows, "Windows")
        if spans.shape != (len(stack), 2) or not (spans[:, 0] < spans[:, 1]).all():
            raise NetinferError("Windows must give a start and a later stop for each layer.")
        self._set(weights=stack, windows=spans, names=_names(names, stack.shape[1], "node"))


Recording: TypeAlias = Trajectory | tuple[Trajectory, ...] | SpikeTrains | TemporalNetwork
