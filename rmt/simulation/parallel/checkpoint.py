"""Finished blocks on disk, so that an interrupted study can resume."""

import hashlib
import io
import logging
import platform
import shutil
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from rmt._common.output import write_files
from rmt.errors import InputError


@cache
def code_version() -> str:
    """Changes with any line of this package, and with the libraries that decide its numbers."""
    digest = hashlib.sha256(f"{version('numpy')} {version('scipy')}".encode())
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()


class Checkpoint:
    """Arrays by name, in a folder that belongs to one set of settings and one version."""

    def __init__(self, settings: Any) -> None:
        from platformdirs import user_cache_path

        identity = repr((settings, code_version(), platform.machine())).encode()
        self.folder = user_cache_path("rmtcalc") / hashlib.sha256(identity).hexdigest()[:32]
        self._is_writable = True

    def load(self, name: str) -> Any:
        """None if the array is missing, or was cut short by a crash of the machine."""
        try:
            return np.load(self.folder / f"{name}.npy")
        except (OSError, ValueError, EOFError):
            return None

    def save(self, name: str, result: Any) -> None:
        if not (self._is_writable and isinstance(result, np.ndarray)):
            return
        content = io.BytesIO()
        np.save(content, result, allow_pickle=False)
        try:
            write_files({self.folder / f"{name}.npy": content.getvalue()})
        except InputError as error:
            self._is_writable = False
            logging.getLogger("rmt").warning("If interrupted, this run will start over: %s", error)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
