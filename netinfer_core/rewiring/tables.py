"""A result as tidy tables."""

from typing import TYPE_CHECKING, Any

import numpy as np

from netinfer_core.rewiring.result import Rewiring

if TYPE_CHECKING:
    import pandas as pd


def rewiring_tables(result: Rewiring) -> dict[str, "pd.DataFrame"]:
    """Return the changes, the changed links, J(t), the modules and the nodes, by file stem."""
    import pandas as pd

    names, (layers, nodes) = np.array(result.names, dtype=object), result.labels.shape
    changes = [
        (c.time, c.p_value, c.strength, c.earliest, c.latest, np.count_nonzero(c.sizes))
        for c in result.changes
    ]
    changed = [
        (
            c.time,
            names[j],
            names[i],
            *(side.weights[i, j] for side in result.around(c)),
            c.sizes[i, j],
            c.std_errors[i, j],
        )
        for c in result.changes
        for i, j in np.argwhere(c.sizes)
    ]
    verdicts = [
        (name, number, epoch.start, epoch.stop, verdict)
        for number, epoch in enumerate(result.epochs)
        for name, verdict in zip(names, epoch.verdicts, strict=True)
    ]
    layer, target, source = links = np.nonzero((result.std_errors > 0) & result.trusted[:, :, None])
    present = np.array([result.epoch_at(time).present for time in result.windows.mean(axis=1)])

    def timed(layer: Any) -> dict[str, Any]:
        return {"layer": layer, "start": result.windows[layer, 0], "stop": result.windows[layer, 1]}

    return {
        "changes": pd.DataFrame(
            changes, columns=["time", "p_value", "strength", "earliest", "latest", "links"]
        ),
        "changed_links": pd.DataFrame(
            changed, columns=["time", "source", "target", "before", "after", "change", "std_error"]
        ),
        "communities": pd.DataFrame(
            {
                "unit": np.tile(names, layers),
                **timed(np.repeat(np.arange(layers), nodes)),
                "community": result.labels.ravel(),
            }
        ),
        "weights_in_time": pd.DataFrame(
            {
                **timed(layer),
                "source": names[source],
                "target": names[target],
                "weight": result.weights[links],
                "std_error": result.std_errors[links],
                "present": present[links],
            }
        ),
        "own_changes": pd.DataFrame(
            {"node": names[result.own_change_nodes], "time": result.own_change_times}
        ),
        "nodes": pd.DataFrame(verdicts, columns=["node", "epoch", "start", "stop", "verdict"]),
    }
