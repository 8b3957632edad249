"""Importing this module makes a process fit to compute. Only workers and their parent import it."""

import os
from contextlib import suppress

# Before NumPy loads: each worker has one core, and a process with BLAS threads cannot fork safely.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import gc

import psutil

from netinfer_core.runs.warm import warm_up

# An example that fails here fails again as a job, where it is reported.
with suppress(Exception):
    warm_up()
# Pages and lessons come first. At the very lowest priority, any other program would starve jobs.
if psutil.WINDOWS:
    psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
else:
    os.nice(10)
# A collection in a forked worker would copy every page that it shares with its parent.
gc.freeze()
