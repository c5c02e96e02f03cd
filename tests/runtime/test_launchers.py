import os
import subprocess
import sys

import pytest

from ntsg.runtime import launchers


@pytest.mark.parametrize(
    ("variables", "size", "is_refused"),
    [
        ({}, 1, False),
        ({"SLURM_STEP_NUM_TASKS": "4", "SLURM_NTASKS": "4"}, 1, True),
        ({"SLURM_STEP_NUM_TASKS": "4", "SLURM_NTASKS": "4"}, 4, False),
        ({"SLURM_STEP_NUM_TASKS": "1", "SLURM_NTASKS": "4"}, 1, False),
        ({"PMI_SIZE": "1", "SLURM_NTASKS": "4"}, 1, False),
        ({"PMI_SIZE": "2"}, 1, True),
        ({"OMPI_COMM_WORLD_SIZE": "2"}, 1, True),
    ],
)
def test_ranks_that_the_launcher_did_not_join_are_refused(monkeypatch, variables, size, is_refused):
    monkeypatch.setattr(os, "environ", variables)
    if is_refused:
        with pytest.raises(OSError, match="MPI sees only this one"):
            launchers.check_joined(size)
    else:
        launchers.check_joined(size)


BOUND_RANK = """
import os
from ntsg.runtime.launchers import allowed_cores, undo_narrow_binding
cores = allowed_cores()
for ranks_on_machine, threads in (1, None), (1, 2), (1, 1), (len(cores), None):
    os.sched_setaffinity(0, [min(cores)])
    undo_narrow_binding(ranks_on_machine, threads)
    print(int(allowed_cores() == cores), end="")
"""


@pytest.mark.skipif(
    sys.platform != "linux" or len(launchers.allowed_cores()) < 2, reason="needs two cores on Linux"
)
def test_a_rank_that_open_mpi_bound_to_one_core_takes_the_idle_ones(tmp_path):
    (tmp_path / "prted").symlink_to("/bin/sh")
    line = [tmp_path / "prted", "-c", '"$0" -c "$1"; true', sys.executable, BOUND_RANK]
    environment = os.environ | {"OMPI_COMM_WORLD_SIZE": "2"}
    done = subprocess.run(line, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "1100", done.stderr
