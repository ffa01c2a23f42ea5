"""Going back into SLURM's queue before a job's time is up."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import ExplainedError
from ..core.signals import STOPPED

_WARNED = 128 + signal.SIGUSR1


class _Warned(BaseException):
    """Not an `Exception`, which a parser that was interrupted would take for a wrong value."""


@contextmanager
def requeueing() -> Iterator[None]:
    """Inside a SLURM job, a run that SIGUSR1 has stopped asks to be started again."""

    def stop(*_: object) -> None:
        raise _Warned

    earlier = signal.signal(signal.SIGUSR1, stop)
    try:
        yield
    except _Warned:
        _requeue()
        raise ExplainedError(STOPPED, _WARNED) from None
    except ExplainedError as error:
        if error.exit_code == _WARNED:
            _requeue()
        raise
    finally:
        signal.signal(signal.SIGUSR1, earlier)


def _requeue() -> None:
    job = os.environ.get("SLURM_JOB_ID")
    if array := os.environ.get("SLURM_ARRAY_JOB_ID"):  # one task's own id means them all
        job = f"{array}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    if job:
        print(f"Requeueing SLURM job {job}.", flush=True)
        subprocess.run(["scontrol", "requeue", job], check=False)
