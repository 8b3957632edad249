"""Every reader and writer as a piece of work, beside the library that users would call."""

import datetime
from functools import partial

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import pynwb
from scipy.io import loadmat, savemat

from benchmarks.wide_cases import SEED, Case
from netinfer_core.base.components import import_modules
from netinfer_core.formats.format import Format
from netinfer_core.formats.inputs import input_at
from netinfer_core.formats.inquiry import Inquiry
from netinfer_core.formats.loading import contents_in, load
from netinfer_core.formats.options import ReadOptions
from netinfer_core.formats.writers import Writer

UNITS = 53


def spike_table(rows):
    random = np.random.default_rng(SEED)
    times = np.sort(random.uniform(0, rows / 400, rows)).round(5)
    return pd.DataFrame({"unit": random.integers(1, UNITS + 1, rows), "time": times})


def arrays(scale):
    table = spike_table(70_000 * scale)
    return {"spike_times": table["time"].to_numpy(), "spike_clusters": table["unit"].to_numpy()}


def edge_table(rows):
    random = np.random.default_rng(SEED)
    ends = {
        "source": [f"n{k // UNITS}" for k in range(rows)],
        "target": [f"n{k % UNITS}" for k in range(rows)],
    }
    return pd.DataFrame(ends | {"weight": random.normal(size=rows), "present": True})


def graph_of(edges):
    return nx.from_pandas_edgelist(edges, edge_attr=True, create_using=nx.DiGraph)


def save_hdf5(path, scale, signature=b""):
    with h5py.File(path, "w", userblock_size=512 * bool(signature)) as file:
        file.update(arrays(scale))
    with path.open("r+b") as file:
        file.write(signature)


def save_nwb(path, scale):
    file = pynwb.NWBFile("spikes", "spikes", datetime.datetime.now(datetime.UTC))
    for _, train in spike_table(7000 * scale).groupby("unit")["time"]:
        file.add_unit(spike_times=train.to_numpy())
    with pynwb.NWBHDF5IO(path, "w") as writer:
        writer.write(file)


def read_nwb(path):
    with pynwb.NWBHDF5IO(path) as reader:
        return reader.read().units["spike_times"][:]


def save_phy(path, scale):
    path.mkdir()
    columns = arrays(scale)
    np.save(path / "spike_times.npy", (columns["spike_times"] * 30_000).astype(np.uint64))
    np.save(path / "spike_clusters.npy", columns["spike_clusters"])
    (path / "params.py").write_text("sample_rate = 30000.\n")


def save_suite2p(path, scale):
    path.mkdir()
    traces = np.random.default_rng(SEED).normal(size=(2, UNITS, 3000 * scale))
    for name, values in {"F": traces[0], "Fneu": traces[1], "iscell": np.ones((UNITS, 2))}.items():
        np.save(path / f"{name}.npy", values)


def save_axion(path, scale):
    table = spike_table(70_000 * scale)
    electrodes = "A1_" + (table["unit"] + 10).astype(str)
    columns = {"Investigator": "", "me": "", "Time (s)": table["time"], "Electrode": electrodes}
    pd.DataFrame(columns).to_csv(path, index=False)


#: For each format: a file's suffix, and how to save one.
SAVERS = {
    "text": ("csv", lambda path, scale: spike_table(70_000 * scale).to_csv(path, index=False)),
    "axion": ("csv", save_axion),
    "xlsx": ("xlsx", lambda path, scale: spike_table(1300 * scale).to_excel(path, index=False)),
    "npy": ("npy", lambda path, scale: np.save(path, spike_table(70_000 * scale).to_numpy())),
    "npz": ("npz", lambda path, scale: np.savez(path, **arrays(scale))),
    "matlab-5": ("mat", lambda path, scale: savemat(path, arrays(scale), do_compression=True)),
    "matlab-7.3": ("mat", partial(save_hdf5, signature=b"MATLAB 7.3 MAT-file")),
    "hdf5": ("h5", save_hdf5),
    "nwb": ("nwb", save_nwb),
    "phy": ("sorted", save_phy),
    "suite2p": ("plane", save_suite2p),
    "graphml": ("xml", lambda p, scale: nx.write_graphml_xml(graph_of(edge_table(700 * scale)), p)),
}


def by_unit(times, units):
    """What a user does with the two arrays that a library hands back."""
    return [np.sort(train) for _, train in pd.Series(times.ravel()).groupby(units.ravel())]


def read_matlab(path):
    found = loadmat(path)
    return by_unit(found["spike_times"], found["spike_clusters"])


#: The peer's name, its call, and whether netinfer spends its time in the same library call.
READING_PEERS = {
    "xlsx": ("pandas", pd.read_excel, True),
    "matlab-5": ("SciPy and pandas", read_matlab, True),
    "nwb": ("pynwb", read_nwb, False),
    "graphml": ("networkx", nx.read_graphml, True),
}
WRITING_PEERS = {
    "csv": ("pandas", lambda edges, path: edges.to_csv(path, index=False), False),
    "xlsx": ("pandas", lambda edges, path: edges.to_excel(path, index=False), True),
    "graphml": ("networkx", lambda edges, path: nx.write_graphml_xml(graph_of(edges), path), True),
}


def read_network(path):
    return contents_in(input_at(path), Inquiry(ReadOptions()))


def file_cases(folder):
    def reading(kind, read, scale):
        suffix, save = SAVERS[kind]
        if not (path := folder / f"{kind}-{scale}.{suffix}").exists():
            save(path, scale)
        return partial(read, path)

    def writing(kind, scale):
        return partial(Writer.parse(kind).write, {"edges": edge_table(700 * scale)}, folder)

    def peer_writing(kind, write, scale):
        return partial(write, edge_table(700 * scale), folder / f"peer.{kind}")

    import_modules("netinfer_core.formats")
    for kind in Format.members():
        name, peer, shared = READING_PEERS.get(kind, ("", None, False))
        ours = partial(reading, kind, read_network if kind == "graphml" else load)
        yield Case(f"Read {kind}", ours, peer and partial(reading, kind, peer), name, shared)
    for kind in Writer.members():
        name, peer, shared = WRITING_PEERS.get(kind, ("", None, False))
        theirs = peer and partial(peer_writing, kind, peer)
        yield Case(f"Write {kind}", partial(writing, kind), theirs, name, shared)
