"""Labels, the clock and units change the answer only as they should."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import netinfer_core as ni
from tests.reconstruction.systems import (
    BOTH,
    SINE,
    blurred,
    kuramoto,
    linear,
    rossler,
)


def recorded(system):
    if system == "phases":
        return *kuramoto(noise=0.01)[:2], {"model": "kuramoto"}
    if system == "driven by noise":
        times, values, _ = linear(3, count=10_000)
        return times, blurred(values, 0.2), {"model": "linear"}
    times, values, *_ = rossler()
    return times, blurred(values, 0.005), SINE


def assert_same(fit, weights, errors, present, tolerance=1e-3):
    assert np.abs((weights - fit.weights) / fit.std_errors).max() < tolerance
    assert errors == pytest.approx(fit.std_errors, rel=tolerance)
    assert (present == fit.present).all()


SYSTEMS = pytest.mark.parametrize("system", ["phases", "driven by noise", "chaos"])


@BOTH
@SYSTEMS
@settings(max_examples=2)
@given(st.integers(1, 1000))
def test_relabelling_nodes(estimator, system, seed):
    times, values, chosen = recorded(system)
    order = np.random.default_rng(seed).permutation(values.shape[1])
    fit, other = (
        ni.reconstruct(ni.Trajectory(times, v), estimator=estimator, **chosen)
        for v in (values[:, order], values)
    )
    back = np.ix_(order, order)
    assert_same(fit, other.weights[back], other.std_errors[back], other.present[back])


@BOTH
@SYSTEMS
@pytest.mark.parametrize("start", [-1e4, 1e9])
def test_shifting_the_clock(estimator, system, start):
    times, values, chosen = recorded(system)
    fit, other = (
        ni.reconstruct(ni.Trajectory(t, values), estimator=estimator, **chosen)
        for t in (times, times + start)
    )
    assert_same(fit, other.weights, other.std_errors, other.present)


@BOTH
@pytest.mark.parametrize(
    ("system", "unit", "scale"),
    [
        ("phases", 1e-3, 1),
        ("phases", 3600, 1),
        ("driven by noise", 1e6, 1e-9),
        ("driven by noise", 1e-6, 1e9),
    ],
)
def test_units_of_time_and_of_the_signals(estimator, system, unit, scale):
    times, values, chosen = recorded(system)
    fit, other = (
        ni.reconstruct(run, estimator=estimator, **chosen)
        for run in (ni.Trajectory(times, values), ni.Trajectory(times * unit, values * scale))
    )
    assert_same(fit, other.weights * unit, other.std_errors * unit, other.present)
