import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_a_request_past_a_limit_is_refused_before_its_memory_is_taken(tmp_path):
    threads = dict.fromkeys(["OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS", "MALLOC_ARENA_MAX"], "1")
    run = subprocess.run(
        [sys.executable, Path(__file__).with_name("past_limits.py")],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | threads,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
