"""Detecting ranks that MPI has not joined, and undoing a launcher's binding to too few cores."""

import os
from contextlib import suppress
from pathlib import Path

from ntsg.runtime.threads import available_cores

# Where launchers say how many processes they have started. An mpiexec may run within a Slurm job
# that has more tasks, so its variables come first.
TASK_COUNTS = (
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "SLURM_STEP_NUM_TASKS",
    "SLURM_NTASKS",
)
OPEN_MPI_LAUNCHERS = {"mpiexec", "mpirun", "orterun", "orted", "prterun", "prted", "prte"}


def check_joined(size: int) -> None:
    """If MPI does not understand the launcher, each process takes itself for the whole job."""
    variable = next((name for name in TASK_COUNTS if os.environ.get(name, "").isdecimal()), None)
    if size == 1 and variable and (tasks := int(os.environ[variable])) > 1:
        raise OSError(
            f"the launcher has {tasks} tasks ({variable}), but MPI sees only this one, so each "
            "would train on everything. Start the job with the mpiexec of the MPI that mpi4py "
            "loads, or give srun the right --mpi=, such as pmix or pmi2"
        )


def allowed_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def undo_narrow_binding(ranks_on_machine: int, wanted_threads: int | None) -> None:
    """Open MPI binds each rank to one core or socket, even if it has the machine to itself.

    If that leaves cores idle, this takes all the cores that the launcher itself may use.
    """
    if "OMPI_COMM_WORLD_SIZE" not in os.environ or not (cores := _launcher_cores()):
        return
    if (wanted_threads or len(cores) // ranks_on_machine) > len(allowed_cores()):
        os.sched_setaffinity(0, cores)
        available_cores.cache_clear()


def _launcher_cores() -> set[int] | None:
    """A script may stand between the launcher and this process, and is bound as this one is."""
    process = os.getppid()
    with suppress(OSError):  # only Linux has these files, and the first process has no parent
        while True:
            lines = Path(f"/proc/{process}/status").read_text(errors="replace").splitlines()
            status = dict(line.partition(":\t")[::2] for line in lines)
            if status["Name"].partition(".")[0] in OPEN_MPI_LAUNCHERS:
                return os.sched_getaffinity(process)
            process = int(status["PPid"])
    return None
