import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzz import TARGETS

CASES = 200


@pytest.mark.parametrize("target", TARGETS)
def test_random_input_is_understood_or_refused_plainly(target):
    # A process of its own, for the cap on memory.
    command = [sys.executable, "-m", "tests.fuzz", target, str(CASES), "0"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert 0.1 * CASES < int(done.stdout) < 0.9 * CASES
