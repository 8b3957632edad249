"""`reconstruct` on networks whose equations are written afresh here."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import netinfer_core as ni
from netinfer_core.reconstruction.bases import Expansion
from netinfer_core.reconstruction.couplings import Coupling
from netinfer_core.reconstruction.models import Model

BOTH = pytest.mark.parametrize("estimator", ["likelihood", "direct"])
SINE = {"model": "rossler", "coupling": "sine"}


def network(seed, nodes, strength, density=0.5):
    random = np.random.default_rng(seed)
    links = (random.random((nodes, nodes)) < density) & ~np.eye(nodes, dtype=bool)
    return random, links * random.uniform(0.5, 1, links.shape) * strength


def solved(rates, start, times):
    def flat(time, state):
        return np.ravel(rates(time, *state.reshape(start.shape)))

    found = solve_ivp(flat, times[[0, -1]], start.ravel(), "DOP853", times, rtol=1e-12, atol=1e-12)
    return found.y.reshape(*start.shape, -1).T


def stepped(rates, start, step, count, noise, seed, every=1):
    """Euler–Maruyama."""
    kicks = np.random.default_rng(seed).normal(size=(count, *start.shape)) * np.sqrt(step)
    path = [start]
    for kick in kicks:
        path.append(path[-1] + step * np.array(rates(0, *path[-1])) + noise * kick)
    return np.arange(count + 1)[::every] * step, np.array(path)[::every].transpose(0, 2, 1)


def blurred(values, share, seed=0):
    return values + share * values.std(axis=0) * np.random.default_rng(seed).normal(
        size=values.shape
    )


def rossler_system(nodes, synchronous=False):
    random, weights = network(1, nodes, 0.15 if synchronous else 0.1)
    a, b, c = random.uniform([[0.1], [0.2], [5]], [[0.2], [1], [9]], (3, nodes))
    if synchronous:
        a, b, c = 0.2, 1.7, 4

    def rates(time, x, y, z):
        pull = weights @ x - weights.sum(axis=1) * x if synchronous else weights @ np.sin(x)
        return -y - z + pull, x + a * y, b + z * (x - c)

    start = random.uniform([[-5], [-5], [0]], [[5], [5], [1]], (3, nodes))
    return rates, start, weights, {"a": a, "b": b, "c": c}


@cache
def rossler(nodes=12, duration=60, step=0.02, synchronous=False):
    rates, start, weights, parameters = rossler_system(nodes, synchronous)
    times = np.arange(0, duration, step)
    return times, solved(rates, start, times), weights, parameters


def kuramoto_system(nodes, seed=2, symmetric=False):
    random, weights = network(seed, nodes, 0.05)
    if symmetric:
        weights = np.triu(weights) + np.triu(weights).T
    speeds = random.permutation(np.linspace(-2, 2, nodes))

    def rates(time, phase):
        return [speeds + (weights * np.sin(phase - phase[:, None])).sum(axis=1)]

    return rates, random.uniform(-3, 3, (1, nodes)), weights


@cache
def kuramoto(nodes=8, noise=0.0, symmetric=False):
    rates, start, weights = kuramoto_system(nodes, symmetric=symmetric)
    times = np.arange(0, 100, 0.1)
    phases = solved(rates, start, times)[:, :, 0]
    return times, phases + noise * np.random.default_rng(0).normal(size=phases.shape), weights


@cache
def linear(seed, nodes=12, count=40_000, every=5):
    random, weights = network(seed, nodes, 0.6, 0.2)
    weights *= random.choice([-1, 1], weights.shape)

    def rates(time, x):
        return [weights @ x - 1.5 * x]

    return *stepped(rates, np.zeros((1, nodes)), 0.02, count, 1, seed, every), weights


def error(fit, weights):
    return np.linalg.norm(fit.weights - weights) / np.linalg.norm(weights)


def assert_calibrated(fit, weights, found=0.9):
    pairs, links = ~np.eye(len(weights), dtype=bool), weights != 0
    assert 0.7 < np.std(((fit.estimates - weights) / fit.std_errors)[pairs]) < 1.25
    assert (fit.present & ~links).sum() <= 0.12 * fit.present.sum()
    assert fit.present[links].mean() >= found
    assert fit.trusted.mean() > 0.9


@BOTH
@pytest.mark.parametrize("synchronous", [False, True])
def test_clean_data_gives_the_network_and_the_parameters_exactly(estimator, synchronous):
    times, values, weights, parameters = rossler(12, 20, 0.005, synchronous)
    coupling = "diffusive" if synchronous else "sine"
    run = ni.Trajectory(times, values)
    fit = ni.reconstruct(run, model="rossler", coupling=coupling, estimator=estimator)
    assert np.abs(fit.weights - weights).max() < 1e-7
    assert (fit.present == (weights != 0)).all()
    assert fit.caveats == ()
    for name, value in parameters.items():
        assert fit.parameters[name] == pytest.approx(value, abs=1e-7)


def simulable(family):
    members = family.members().items()
    return [
        kind
        for kind, member in members
        if not issubclass(member, Expansion)
        and getattr(member, "time", "continuous") == "continuous"
    ]


@pytest.mark.parametrize("model", simulable(Model))
def test_every_model_is_recovered_through_noise(model):
    data = ni.simulate(model=model, nodes=5, measurement_noise=1e-4, process_noise=0)
    fit = ni.reconstruct(data.recording, model=model)
    assert error(fit, data.truth.weights) < 0.05
    assert fit.trusted.all()


@BOTH
@pytest.mark.parametrize(
    "coupling", [*simulable(Coupling), {"kind": "custom", "formula": "tanh(x_j - x_i)"}]
)
def test_every_coupling_is_recovered(estimator, coupling):
    settings = {"model": "fitzhugh-nagumo", "coupling": coupling}
    data = ni.simulate(nodes=5, duration=60, sampling_rate=20, **settings)
    fit = ni.reconstruct(data.recording, estimator=estimator, **settings)
    assert error(fit, data.truth.weights) < 1e-5


@pytest.mark.parametrize("coupling", ["linear", "diffusive"])
def test_the_shared_factorisation_equals_least_squares_node_by_node(coupling):
    times, values, _ = linear(0, 5, 1000)
    x = values[:, :, 0]
    direct = {"kind": "direct", "order": 2}
    fit = ni.reconstruct(
        ni.Trajectory(times, x), model="linear", coupling=coupling, estimator=direct
    )
    slopes, x = (x[2:] - x[:-2]) / (times[2] - times[0]), x[1:-1]
    for node in range(5):
        sources = np.delete(x, node, axis=1) - (coupling == "diffusive") * x[:, [node]]
        design = np.column_stack([x[:, node], np.ones(len(x)), sources])
        best = np.linalg.lstsq(design, slopes[:, node])[0]
        assert np.delete(fit.weights[node], node) == pytest.approx(best[2:])
        assert fit.parameters["a"][node] == pytest.approx(best[0])
        errors = np.r_[fit.parameter_errors["a"][node], np.delete(fit.std_errors[node], node)]
        shape = np.delete(np.linalg.inv(design.T @ design).diagonal(), 1) ** 0.5
        assert errors / errors[0] == pytest.approx(shape / shape[0])


def test_measurement_noise_is_fitted():
    times, values, weights, _ = rossler()
    run = ni.Trajectory(times, blurred(values, 0.02))
    fit = ni.reconstruct(run, **SINE)
    assert_calibrated(fit, weights)
    assert error(fit, weights) < error(ni.reconstruct(run, estimator="direct", **SINE), weights) / 5
    assert fit.measurement_noise == pytest.approx(0.02 * values.std(axis=0), rel=0.06)


@pytest.mark.parametrize("share", [0, 0.3])
@pytest.mark.parametrize("thinning", [1, 4])
def test_process_noise_does_not_bias_a_linear_network(share, thinning):
    times, values, weights = linear(3)
    run = ni.Trajectory(times[::thinning], blurred(values, share)[::thinning])
    fit = ni.reconstruct(run, model="linear")
    assert_calibrated(fit, weights, found=0.6)
    assert np.sum(fit.estimates * weights) / np.sum(weights**2) == pytest.approx(1, abs=0.1)
    assert np.mean(fit.parameters["a"]) == pytest.approx(-1.5, abs=0.12)


def test_direct_reports_nothing_where_process_noise_biases_it():
    fit = ni.reconstruct(ni.Trajectory(*linear(3)[:2]), model="linear", estimator="direct")
    assert not fit.present.any()
    assert "default estimator" in " ".join(fit.caveats)


@pytest.mark.parametrize("every", [1, 4])
def test_data_from_euler_steps_is_not_a_misfit(every):
    rates, start, weights, _ = rossler_system(12)
    noise = np.array([[0.05], [0.05], [0]])
    times, values = stepped(rates, start, 0.02 / every, 3000 * every, noise, 0, every)
    assert_calibrated(ni.reconstruct(ni.Trajectory(times, values), **SINE), weights)


def test_an_uncoupled_network_gives_no_links_and_no_caveats():
    times, values = stepped(lambda time, x: [-x], np.zeros((1, 10)), 0.1, 3000, 1, 0)
    fit = ni.reconstruct(ni.Trajectory(times, values), model="linear")
    assert not fit.present.any()
    assert fit.trusted.all()


@BOTH
def test_noisy_synchrony_is_undetermined(estimator):
    times, values, *_ = rossler(12, 60, 0.02, True)
    run = ni.Trajectory(times[1000:], blurred(values[1000:], 0.01))
    fit = ni.reconstruct(run, model="rossler", estimator=estimator)
    assert set(fit.verdicts) == {"undetermined"}
    assert not fit.present.any()


@BOTH
@pytest.mark.parametrize("copies", [[0, 0, 0], [0, 1, 2, 2]])
def test_identical_signals_give_finite_answers_and_no_links_between_them(estimator, copies):
    times, values, *_ = rossler()
    fit = ni.reconstruct(ni.Trajectory(times, values[:, copies]), estimator=estimator, **SINE)
    assert np.isfinite([fit.weights, fit.std_errors, fit.p_values, fit.z_scores]).all()
    assert not fit.present[0].any()
    assert not fit.trusted[0]


@BOTH
def test_a_dead_channel_is_set_aside_and_spoils_no_other(estimator):
    times, phases, weights = kuramoto(noise=1e-4)
    run = ni.Trajectory(times, np.column_stack([phases, np.zeros(len(times))]))
    fit = ni.reconstruct(run, model="kuramoto", estimator=estimator)
    assert fit.verdicts == ("sound",) * 8 + ("undetermined",)
    assert fit.weights[:8, :8] == pytest.approx(weights, abs=1e-3)


@BOTH
def test_the_wrong_model_is_a_misfit(estimator):
    times, values, *_ = rossler()
    fit = ni.reconstruct(ni.Trajectory(times, values), model="lorenz", estimator=estimator)
    assert set(fit.verdicts) == {"misfit"}
    assert not fit.present.any()


def test_a_wrong_coupling_is_not_passed_off_as_process_noise():
    times, values, *_ = rossler()
    fit = ni.reconstruct(ni.Trajectory(times, blurred(values, 0.01)), model="rossler")
    assert not fit.present.any()
    assert "called sine" in fit.reasons[0]


def test_held_out_prediction_catches_the_row_that_changed():
    random, before = network(0, 6, 0.5, 0.3)
    after = before.copy()
    after[2] = [0.8, -0.8, 0, 0, 0, 0]
    halves = [
        stepped(lambda time, x, w=w: [w @ x - 2 * x], random.normal(size=(1, 6)), 0.05, 10**4, 1, k)
        for k, w in enumerate([before, after])
    ]
    fit = ni.reconstruct([ni.Trajectory(*half) for half in halves], model="linear")
    assert np.flatnonzero(~fit.trusted).tolist() == [2]
    assert "half of the record" in fit.reasons[2]


@BOTH
def test_too_few_samples_are_refused_with_advice(estimator):
    times, values, *_ = rossler()
    with pytest.raises(ni.NetinferError, match=r"Too few samples.*11 unknowns.*longer"):
        ni.reconstruct(ni.Trajectory(times[:10], values[:10]), estimator=estimator, **SINE)


def test_a_short_noisy_record_is_undetermined():
    times, values, *_ = rossler()
    fit = ni.reconstruct(ni.Trajectory(times[:80], blurred(values, 0.01)[:80]), **SINE)
    assert set(fit.verdicts) == {"undetermined"}


@BOTH
def test_runs_gaps_uneven_steps_and_wrapped_phases(estimator):
    rates, _, weights = kuramoto_system(6)
    random, runs = np.random.default_rng(0), []
    for order in (np.arange(6), np.arange(6)[::-1]):
        times = np.delete(random.uniform(0.03, 0.07, 900).cumsum(), np.s_[300:400])
        phases = solved(rates, random.uniform(-3, 3, (1, 6)), times) % (2 * np.pi)
        phases[500:550, 1] = phases[20, 3] = np.nan
        runs.append(ni.Trajectory(times, phases[:, order], names=order))
    fit = ni.reconstruct(runs, model="kuramoto", estimator=estimator)
    assert np.abs(fit.weights - weights).max() < 1e-7


@pytest.mark.parametrize(("share", "tolerance"), [(0, 1e-5), (0.01, 0.08)])
def test_scattered_missing_values_cost_little(share, tolerance):
    times, values, weights, _ = rossler()
    holed = np.where(np.random.default_rng(0).random(values.shape) < 0.1, np.nan, 0)
    fit = ni.reconstruct(ni.Trajectory(times, blurred(values, share) + holed), **SINE)
    assert error(fit, weights) < tolerance
    assert fit.trusted.all()


@BOTH
@pytest.mark.parametrize("gain", [1, 3])
def test_known_inputs(estimator, gain):
    random, weights = network(0, 4, 0.5)
    speeds, times = random.uniform(0.5, 3, 4), np.arange(0, 30, 0.02)
    values = solved(
        lambda time, x: [weights @ x - 2 * x + gain * np.sin(speeds * time)], np.ones((1, 4)), times
    )
    run = ni.Trajectory(times, values, inputs=np.sin(np.outer(times, speeds)))
    fit = ni.reconstruct(run, model="linear", estimator=estimator, fit_input_gain=gain != 1)
    assert fit.weights == pytest.approx(weights, abs=1e-7)
    assert fit.parameters.get("input gain", 1) == pytest.approx(gain)


@BOTH
def test_links_known_to_be_absent(estimator):
    times, values, weights, _ = rossler()
    run = ni.Trajectory(times, blurred(values, 0.001))
    absent = weights == 0
    absent[:3] = False
    free = ni.reconstruct(run, estimator=estimator, **SINE)
    fit = ni.reconstruct(run, estimator=estimator, absent=absent, **SINE)
    assert not fit.weights[absent].any()
    assert not fit.present[absent].any()
    assert error(fit, weights) < 1.05 * error(free, weights)
    with pytest.raises(ni.NetinferError, match="no node 'nobody'"):
        ni.reconstruct(run, absent=[("0", "nobody")], **SINE)


@BOTH
def test_symmetry_shrinks_the_errors(estimator):
    times, phases, weights = kuramoto(noise=0.01, symmetric=True)
    free, fit = (
        ni.reconstruct(
            ni.Trajectory(times, phases), model="kuramoto", estimator=estimator, symmetric=s
        )
        for s in (False, True)
    )
    assert (fit.weights == fit.weights.T).all()
    assert (fit.present == fit.present.T).all()
    assert fit.std_errors.mean() < 0.8 * free.std_errors.mean()
    assert error(fit, weights) < 0.3


def test_variables_are_matched_by_name_or_refused():
    times, values, weights, _ = rossler(12, 20, 0.005, False)

    def fit(columns, names, **settings):
        run = ni.Trajectory(times, values[:, :, columns], variables=names)
        return ni.reconstruct(run, **SINE, **settings)

    assert error(fit([2, 0, 1], ("Z", "X", "Y")), weights) < 1e-6
    assert error(fit([1, 0, 2], ("p", "q", "r"), variables=("q", "p", "r")), weights) < 1e-6
    with pytest.raises(ni.NetinferError, match="Every variable must be recorded"):
        fit([0, 1], ("x", "y"))
    with pytest.raises(ni.NetinferError, match="Name the ones to use"):
        fit([1, 0, 2], ("y", "x", "height"))


@BOTH
def test_a_parameter_in_two_equations_and_a_velocity_that_was_not_recorded(estimator):
    random, weights = network(0, 4, 0.5)
    stiffness, times = random.uniform(2, 9, 4), np.arange(0, 30, 0.02)
    start = random.normal(size=(2, 4))
    values = solved(lambda time, x, v: [v, weights @ x - stiffness * x], start, times)
    fit = ni.reconstruct(ni.Trajectory(times, values[:, :, 0]), model="spring", estimator=estimator)
    assert fit.weights == pytest.approx(weights, abs=2e-3)
    values = solved(lambda time, x, y: [stiffness * y + weights @ x, -stiffness * x], start, times)
    model = {"kind": "custom", "equations": "x' = k*y; y' = -k*x"}
    run = ni.Trajectory(times, blurred(values, 1e-4))
    fit = ni.reconstruct(run, model=model, coupling="linear", estimator=estimator)
    assert fit.parameters["k"] == pytest.approx(stiffness, abs=1e-3)


@BOTH
def test_a_fourier_expansion_finds_links_that_a_sine_cannot_see(estimator):
    random, weights = network(0, 6, 0.05)
    speeds, times = np.array([0, 0.5, 1.8, 3.9, 6.8, 7.6]) - 3.6, np.arange(0, 100, 0.05)

    def rates(time, phase):
        return [speeds + (weights * np.cos(2 * (phase - phase[:, None]))).sum(axis=1)]

    phases = solved(rates, random.uniform(-3, 3, (1, 6)), times)
    run = ni.Trajectory(times, phases + 1e-3 * random.normal(size=phases.shape))
    fit = ni.reconstruct(run, model="fourier", estimator=estimator, false_discovery_rate=0.001)
    assert (fit.present == (weights != 0)).all()
    assert fit.weights == pytest.approx(weights / np.sqrt(2), abs=0.006)


def test_a_polynomial_expansion_needs_no_equations():
    data = ni.simulate(model="fitzhugh-nagumo", nodes=5, measurement_noise=1e-3)
    fit = ni.reconstruct(data.recording, model="polynomial", false_discovery_rate=0.001)
    assert (fit.present == (data.truth.weights != 0)).all()


@settings(max_examples=6)
@given(st.permutations(range(8)), st.sampled_from([1e-3, 1, 60]), st.sampled_from([0, 1e4]))
def test_labels_clock_and_time_unit_change_only_what_they_should(order, unit, start):
    times, phases, _ = kuramoto(noise=0.03)
    fit = ni.reconstruct(ni.Trajectory(times, phases), model="kuramoto")
    other = ni.reconstruct(
        ni.Trajectory((times + start) * unit, phases[:, order]), model="kuramoto"
    )
    back = np.ix_(order, order)
    assert other.weights * unit == pytest.approx(fit.weights[back], abs=1e-6)
    assert (other.present == fit.present[back]).all()


def test_bad_requests_say_what_to_change():
    times, values, *_ = rossler()
    run, lost = ni.Trajectory(times, values), values.copy()
    lost[:, 4] = np.nan
    logarithm = {"kind": "custom", "formula": "log(x_j)"}
    for recording, chosen, message in [
        (run, {}, "Say which model"),
        (run, {"model": "rossler", "coupling": logarithm}, "not finite"),
        (run, {**SINE, "estimator": {"kind": "direct", "order": 3}}, "even order"),
        (ni.Trajectory(times, values[:, :1]), SINE, "two nodes"),
        (ni.Trajectory(times, lost), SINE, "'4' has no values"),
        ([run, ni.Trajectory(times, values[:, :5])], SINE, "same nodes"),
    ]:
        with pytest.raises(ni.NetinferError, match=message):
            ni.reconstruct(recording, **chosen)
