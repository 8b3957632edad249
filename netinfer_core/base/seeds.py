"""Random streams that depend on a seed and a purpose, never on scheduling."""

import zlib

import numpy as np


def random_stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """Return the stream for one purpose, independent of the same seed's other streams."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])
