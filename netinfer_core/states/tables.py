"""A result as tidy tables."""

from typing import TYPE_CHECKING

import numpy as np

from netinfer_core.states.result import States

if TYPE_CHECKING:
    import pandas as pd


def state_tables(result: States) -> dict[str, "pd.DataFrame"]:
    """Return the communities, changes, assemblies and units, by file stem."""
    import pandas as pd

    layers, units = result.labels.shape
    communities = {
        "unit": list(result.names) * layers,
        "layer": np.repeat(np.arange(layers), units),
        "start": np.repeat(result.windows[:, 0], units),
        "stop": np.repeat(result.windows[:, 1], units),
        "community": result.labels.ravel(),
    }
    memberships = {
        "unit": communities["unit"],
        "layer": communities["layer"],
        "in_assembly": result.grouped.ravel(),
        "confidence": result.confidence.ravel(),
        "rate": result.rates.ravel(),
        "link_to_next_weakened": np.append(result.weakened, np.zeros(units, bool)),
    }
    summary = {
        "unit": result.names,
        "share_in_assemblies": result.grouped.mean(axis=0),
        "flexibility": result.flexibility,
        "confidence": result.confidence.mean(axis=0),
    }
    tables = {
        "communities": pd.DataFrame(communities),
        "changes": pd.DataFrame(
            [(c.time, c.p_value, c.strength, c.kind) for c in result.changes],
            columns=["time", "p_value", "strength", "kind"],
        ),
        "assemblies": pd.DataFrame(
            [(a.label, a.start, a.stop, a.lifetime, a.mean_size) for a in result.assemblies],
            columns=["community", "start", "stop", "lifetime", "mean_size"],
        ),
        "memberships": pd.DataFrame(memberships),
        "mergers": pd.DataFrame(result.mergers.columns()),
        "units": pd.DataFrame(summary),
    }
    if not result.settings.seeks_changes:
        del tables["changes"]  # An empty table would say that there are none.
    return tables
