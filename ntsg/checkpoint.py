"""The state of each long stage, saved now and then so that the same call can resume."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ntsg import storage
from ntsg.files import PathLike, check_writable

SECONDS_BETWEEN_SAVES = 30.0
GREATEST_SHARE_OF_TIME = 0.1  # that saving may take; large models are saved less often
STAGES = ("topics", "embed")  # the others are quick, or bounded whatever the corpus


class Checkpoints:
    """One file a stage in `folder`. With no folder, nothing is saved or found."""

    def __init__(self, folder: PathLike | None) -> None:
        self.folder = None if folder is None else Path(folder)
        self.identity: dict[str, Any] = {}
        self._next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
        if self.folder is not None:
            if self.folder.is_file():
                raise NotADirectoryError(f"checkpoint must be a folder, but {folder} is a file")
            self.folder.mkdir(parents=True, exist_ok=True)
            for stage in STAGES:
                check_writable(self._path(stage))  # which also clears what a kill has left

    def claim(self, **identity: Any) -> None:
        """Refuse the folder if it holds a run that differs in any of these."""
        self.identity |= identity
        for stage in STAGES:
            if self.folder is None or not self._path(stage).exists():
                continue
            stored = storage.read(self._path(stage), "checkpoint")
            with storage.interpreting(self._path(stage)):
                earlier = dict(stored.description["identity"])
            for name, value in identity.items():
                if earlier.get(name) != (list(value) if isinstance(value, tuple) else value):
                    raise ValueError(
                        f"the checkpoint in {self.folder} is of a run with another {name}; "
                        "repeat that run's command, or use an empty folder"
                    )

    def restore(self, stage: str, arrays: Mapping[str, np.ndarray]) -> int:
        """Fill `arrays` with the stage's saved state, and return how far it had come."""
        if self.folder is None or not self._path(stage).exists():
            return 0
        stored = storage.read(self._path(stage), "checkpoint")
        stored.verify(self._path(stage))
        with storage.interpreting(self._path(stage)):
            storage.check_layout(stored.arrays, {k: (a.dtype, *a.shape) for k, a in arrays.items()})
            for name, array in arrays.items():
                array[...] = stored.arrays[name]
            return int(stored.description["position"])

    def offer(
        self, stage: str, position: int, arrays: Mapping[str, np.ndarray], final: bool = False
    ) -> None:
        """Save the stage's state if it is final or a save is due."""
        started = time.monotonic()
        if self.folder is None or not (final or started >= self._next_save):
            return
        description = {"identity": self.identity, "position": position}
        storage.write(self._path(stage), "checkpoint", description, arrays)
        took = time.monotonic() - started
        self._next_save = started + max(SECONDS_BETWEEN_SAVES, took / GREATEST_SHARE_OF_TIME)

    def _path(self, stage: str) -> Path:
        assert self.folder is not None
        return self.folder / f"{stage}.checkpoint"
