"""Every member of every registry as a piece of work, at any multiple of a small recording."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

import netinfer_core as ni
from netinfer_core.base.components import Component
from netinfer_core.base.settings import value_type
from netinfer_core.figures.report import report_html
from netinfer_core.reconstruction.couplings import Coupling
from netinfer_core.reconstruction.delays import Delay
from netinfer_core.reconstruction.estimators import Estimator
from netinfer_core.reconstruction.models import Model
from netinfer_core.reconstruction.topologies import Topology
from netinfer_core.runs.stages import Analysis, register_stages
from netinfer_core.states.chance import random_shifts
from netinfer_core.states.settings import StateSettings
from netinfer_core.states.spikes import Spikes

SEED = 7331
NODES, NEURONS = 7, 37
SAMPLES = 700
#: These are also run from ten to a hundred times the size, where fixed costs hide nothing.
LONG = (
    "Reconstruct, estimator",
    "Reconstruct, model kuramoto",
    "States of spikes",
    "States, consensus f",
)


@dataclass(frozen=True)
class Case:
    """`prepare(scale)` makes the input and returns the work to time. So does `peer`."""

    name: str
    prepare: Callable
    peer: Callable | None = None
    peer_name: str = ""
    #: Whether both spend their time in the same library call, so that neither can win.
    shares_library: bool = False


def network(scale, model="rossler", **more):
    """The source of a simulated network, or of spiking neurons."""
    member = Model.members()[model]
    if member.time == "events":
        return {"kind": "pulse-network", "nodes": 23, "duration": 3 * scale}
    duration = SAMPLES * scale / member.example.sampling_rate
    source = {"kind": "simulation", "model": model, "nodes": NODES, "duration": duration}
    return source | {"topology": {"kind": "fixed-in-degree", "in_degree": 2}} | more


def spikes(scale, scenario="regrouping"):
    shape = {"kind": scenario, "neurons": NEURONS, "period": 13 * scale, "rate": 7}
    return {"kind": "spikes", "scenario": shape}


def changing(scale):
    return {"kind": "rewiring", "scenario": "links-cut", "nodes": NODES, "duration": 13 * scale}


#: A source for each analysis.
SOURCES = {
    "reconstruct": partial(network, measurement_noise=0.007),
    "states": spikes,
    "rewiring": changing,
}


def spec_of(source, analysis, **settings):
    return ni.RunSpec(source=source, analysis={"kind": analysis, **settings}, seed=SEED)


def producing(source, scale):
    return partial(spec_of(source(scale), "reconstruct").source.produce, SEED)


def analysing(source, analysis, scale, **settings):
    spec = spec_of(source(scale), analysis, **settings)
    dataset = spec.source.produce(SEED)
    return partial(spec.analysis.informed_by(dataset).analyse, dataset.recording, SEED)


def can_simulate(source):
    try:
        spec_of(source(1), "reconstruct")
    except ni.NetinferError:
        return False
    return True


def reconstruction_cases():
    def fitting(name, source, **settings):
        return Case(f"Reconstruct, {name}", partial(analysing, source, "reconstruct", **settings))

    phases = partial(network, model="kuramoto")
    for family, field in (Model, "model"), (Coupling, "coupling"):
        for kind, member in family.members().items():
            source = partial(network, **{"model": "fitzhugh-nagumo", field: kind})
            if not can_simulate(source):
                yield fitting(f"{field} {kind}", phases, **{field: kind})
                continue
            yield Case(f"Simulate, {field} {kind}", partial(producing, source))
            yield fitting(f"{field} {kind}", source)
            if family is Model and member.time == "continuous":
                yield fitting(f"model {kind}, noisy", partial(source, measurement_noise=0.007))
    for kind in Topology.members():
        source = partial(network, topology=kind, nodes=61)
        yield Case(f"Simulate, topology {kind}", partial(producing, source))
    for kind in Estimator.members():
        yield fitting(f"estimator {kind}", network, estimator=kind)
    for kind in Delay.members():
        yield fitting(f"delay {kind}", partial(network, delay=0.13 * (kind != "none")), delay=kind)


def state_cases():
    for kind in ni.Scenario.members():
        source = partial(spikes, scenario=kind)
        yield Case(f"Simulate, spikes {kind}", partial(producing, source))
    yield Case("States of spikes", partial(analysing, spikes, "states"))
    yield Case("States of signals", partial(analysing, SOURCES["reconstruct"], "states"))
    yield Case("States of matrices", lambda scale: partial(ni.detect_states, matrices(scale), SEED))
    # With the window fixed, ten times the recording is ten times the layers.
    given = {"window": 4.3, "time_scale": 0.01, "significance": 0}
    for field in StateSettings.model_fields:
        family = value_type(StateSettings.model_fields[field])[0]
        if isinstance(family, type) and issubclass(family, Component):
            for kind in family.members():
                prepare = partial(analysing, spikes, "states", **given, **{field: kind})
                yield Case(f"States, {field.replace('_', ' ')} {kind}", prepare)
    yield Case("Shifted surrogate's correlations", our_surrogate, elephant_surrogate, "Elephant")


def matrices(scale):
    random = np.random.default_rng(SEED)
    groups = random.integers(0, 3, (2, NEURONS)).repeat(7 * scale, axis=0)
    signals = (random.normal(size=(3, 90))[g] + random.normal(size=(NEURONS, 90)) for g in groups)
    return ni.TemporalNetwork([np.corrcoef(layer) for layer in signals])


@cache
def spike_trains(scale):
    return producing(spikes, scale)().recording


_TIME_SCALE = 0.01


def our_surrogate(scale):
    activity, random = Spikes(spike_trains(scale)), np.random.default_rng(SEED)
    window = 0, activity.stop, _TIME_SCALE, activity.stop
    return lambda: activity.covariance(*window, random_shifts(activity, random)[0])


def elephant_surrogate(scale):
    import neo
    from elephant.conversion import BinnedSpikeTrain
    from elephant.spike_train_correlation import correlation_coefficient
    from elephant.spike_train_surrogates import dither_spike_train
    from quantities import s

    logging.disable(logging.WARNING)
    recording = spike_trains(scale)
    trains = [neo.SpikeTrain(train * s, recording.stop * s) for train in recording.trains]

    def work():
        shifted = [dither_spike_train(train, 1 * s)[0] for train in trains]
        return correlation_coefficient(BinnedSpikeTrain(shifted, 2.5 * _TIME_SCALE * s))

    return work


@cache
def finished(analysis, scale):
    return ni.run(spec_of(SOURCES[analysis](scale), analysis))


def run_cases(folder):
    def saving(analysis, scale):
        return partial(ni.save_run, finished(analysis, scale), folder / "run")

    def reopening(analysis, scale):
        saving(analysis, scale)()
        return partial(ni.load_run, folder / "run")

    def reporting(analysis, scale):
        return partial(report_html, finished(analysis, scale))

    yield Case("Rewiring", partial(analysing, changing, "rewiring"))
    for analysis in Analysis.members():
        for name, prepare in ("Report", reporting), ("Save", saving), ("Reopen", reopening):
            yield Case(f"{name}, {analysis}", partial(prepare, analysis))


def longer(case):
    return Case(f"{case.name}, long", lambda scale: case.prepare(10 * scale))


def engine_cases(folder):
    register_stages()
    cases = [*reconstruction_cases(), *state_cases(), *run_cases(folder)]
    return cases + [longer(case) for case in cases if case.name.startswith(LONG)]
