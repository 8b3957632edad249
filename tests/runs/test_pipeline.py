import numpy as np
import pandas as pd

import netinfer_core as ni


def test_what_the_reader_assumed_reaches_the_answer(tmp_path):
    turn = np.arange(200) / 20
    table = pd.DataFrame({"time": turn, "a": np.cos(turn), "b": np.sin(turn)})
    source = {"kind": "file", "paths": [str(path := tmp_path / "signals.csv")]}
    spec = {"source": source, "analysis": {"kind": "reconstruct", "model": "linear"}}
    table.to_csv(path, index=False)
    assert not ni.run(spec).caveats
    table.drop(columns="time").to_csv(path, index=False)
    assert "Time counts samples" in ni.run(spec).caveats[-1]
