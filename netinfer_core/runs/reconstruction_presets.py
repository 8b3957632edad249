"""The Reconstruct page's examples, and the figures of Shandilya & Timme."""

from typing import Any

from netinfer_core.runs.presets import preset

#: The paper gives no coupling strengths. These give its four kinds of dynamics at N = 32.
REGIMES = {
    "rossler-synchronous-periodic": "a",
    "rossler-synchronous-chaotic": "b",
    "rossler-asynchronous-periodic": "c",
    "rossler-asynchronous-chaotic": "d",
}
_DIRECT = {"kind": "reconstruct", "estimator": "direct"}


def _simulated(analysis: Any = "reconstruct", **source: Any) -> dict[str, Any]:
    return {"source": {"kind": "simulation", **source}, "analysis": analysis}


preset(
    "reconstruct",
    "Chaotic oscillators",
    _simulated(nodes=16, topology={"kind": "random", "probability": 0.25}),
)
