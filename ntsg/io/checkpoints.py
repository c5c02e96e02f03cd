"""The state of each long stage, saved now and then so that the same call can resume."""

import logging
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ntsg.errors import InputError
from ntsg.io import stored
from ntsg.io.container import interpreting
from ntsg.io.replacement import PathLike, check_writable
from ntsg.io.schema import CHECKPOINT

SECONDS_BETWEEN_SAVES = 30.0
GREATEST_SHARE_OF_TIME = 0.1  # spent on saving, so large models are saved less often
STAGES = ("topics", "embed", "senses")


def copy_saved(array: np.ndarray, saved: np.ndarray) -> None:
    if (saved.shape, saved.dtype) != (array.shape, array.dtype):
        raise InputError("one of its arrays has the wrong shape or type")
    array[...] = saved


class Checkpoints:
    """One file a stage in `folder`. With no folder, nothing is saved or found."""

    def __init__(self, folder: PathLike | None) -> None:
        self.folder = None if folder is None else Path(folder)
        self.identity: dict[str, Any] = {}
        self._next_save = time.monotonic() + SECONDS_BETWEEN_SAVES

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other run out of the folder. The lock dies with the process."""
        if self.folder is None:
            yield
            return
        from filelock import FileLock, Timeout

        if self.folder.is_file():
            raise NotADirectoryError(f"checkpoint must be a folder, but {self.folder} is a file")
        self.folder.mkdir(parents=True, exist_ok=True)
        for stage in STAGES:
            self._read(stage)  # a file that cannot be resumed is refused before any work
            check_writable(self._path(stage))  # which also clears what a kill has left
        if not _supports_locks(self.folder):
            # filelock would fall back on a marker file, which outlives a run that is killed.
            logging.getLogger("ntsg").warning(
                "the file system of %s has no locks; make sure that no other run uses that folder",
                self.folder,
            )
            yield
            return
        try:
            held = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise OSError(
                f"another run is using the checkpoint folder {self.folder}; "
                "wait for it to end, or give each run a folder of its own"
            ) from None
        with held:
            yield

    def claim(self, **identity: Any) -> None:
        """Record these facts about the run, and refuse the folder if its run differs in any."""
        self.identity |= identity
        for stage in STAGES:
            if not (saved := self._read(stage)):
                continue
            with interpreting(self._path(stage)):
                earlier = dict(saved.description["identity"])
            for name, value in identity.items():
                if earlier.get(name) != (list(value) if isinstance(value, tuple) else value):
                    raise InputError(
                        f"the checkpoint in {self.folder} is of a run that differs in {name}; "
                        "repeat that run's command, or use an empty folder"
                    )

    def load(self, stage: str) -> tuple[int, dict[str, np.ndarray]]:
        """How far the stage had come, and its state then, read-only."""
        if not (saved := self._read(stage)):
            return 0, {}
        with interpreting(self._path(stage)):
            return int(saved.description["position"]), {n: saved.checked(n) for n in saved.arrays}

    def restore(
        self,
        stage: str,
        arrays: Mapping[str, np.ndarray],
        copy: Callable[[np.ndarray, np.ndarray], None] = copy_saved,
    ) -> int:
        """Fill `arrays` with the stage's saved state, and return how far it had come.

        `copy` takes the place of `copy_saved` where an array may have been saved in another form.
        """
        position, saved = self.load(stage)
        for name, array in arrays.items() if saved else ():
            with interpreting(self._path(stage)):
                if name not in saved:
                    raise InputError(f"it lacks the array {name!r}")
                copy(array, saved[name])
        return position

    def is_due(self) -> bool:
        return self.folder is not None and time.monotonic() >= self._next_save

    def offer(
        self, stage: str, position: int, arrays: Mapping[str, np.ndarray], final: bool = False
    ) -> None:
        """Save the stage's state if it is final or a save is due."""
        if self.folder is None or not (final or self.is_due()):
            return
        started = time.monotonic()
        description = {"identity": self.identity, "position": position}
        stored.write(self._path(stage), CHECKPOINT, description, arrays)
        took = time.monotonic() - started
        self._next_save = started + max(SECONDS_BETWEEN_SAVES, took / GREATEST_SHARE_OF_TIME)

    def _read(self, stage: str) -> stored.Stored | None:
        if self.folder is None or not self._path(stage).exists():
            return None
        return stored.read(self._path(stage), CHECKPOINT)

    def _path(self, stage: str) -> Path:
        assert self.folder is not None
        return self.folder / f"{stage}.checkpoint"


def _supports_locks(folder: Path) -> bool:
    """A cluster's shared file system, such as Lustre, may be mounted without `flock`."""
    if sys.platform != "win32":
        import fcntl

        with tempfile.TemporaryFile(dir=folder) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                return False
    return True
