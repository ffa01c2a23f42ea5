"""Going back into SLURM's queue before a job's time is up."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import ExplainedError

_WARNED = 128 + signal.SIGUSR1


@contextmanager
def requeueing() -> Iterator[None]:
    """Inside a SLURM job, a run that SIGUSR1 has stopped asks to be started again."""

    def stop(*_: object) -> None:
        raise ExplainedError("stopped. The same command goes on from here.", _WARNED)

    earlier = signal.signal(signal.SIGUSR1, stop)
    try:
        yield
    except ExplainedError as error:
        if error.exit_code == _WARNED and (job := os.environ.get("SLURM_JOB_ID")):
            print(f"Requeueing SLURM job {job}.", flush=True)
            subprocess.run(["scontrol", "requeue", job], check=False)
        raise
    finally:
        signal.signal(signal.SIGUSR1, earlier)
