"""Times other packages, each in a virtual environment of its own."""

import os
import subprocess
import venv
from pathlib import Path

HERE = Path(__file__).parent
HOME = Path(os.environ.get("PEER_ENVIRONMENTS", HERE.parent / ".venv-peers"))


def peer_python(package, requirements=()):
    """The interpreter of the package's environment, which is built on first use."""
    python = HOME / package / "bin" / "python"
    if not python.exists():
        venv.create(HOME / package, with_pip=True)
        wanted = requirements or [package]
        subprocess.run([python, "-m", "pip", "install", "-q", *wanted], check=True)
    return python


def peer_time(package, setup, job):
    """Seconds for the expression `job`, after the statements `setup`."""
    python = peer_python(package)
    program = f"import timing, numpy as np\n{setup}\nprint(timing.best_time(lambda: {job}))"
    return float(subprocess.check_output([python, "-c", program], cwd=HERE).split()[-1])
