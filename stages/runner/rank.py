"""The life of one rank. `srun` starts it as `python -m <this module> FOLDER TITLE ARGS...`."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from ...core.errors import explaining_errors
from ...core.signals import STOP_SIGNALS
from ..lightning_cli import StageCLI


def run(args: list[str], folder: Path, title: str) -> None:
    with explaining_errors():
        StageCLI(args, folder, title)


def forked(
    args: list[str], folder: Path, title: str, environment: Mapping[str, str], lock: object
) -> None:
    """Run in a child of the fork server, which holds `lock` for as long as it lives."""
    gc.freeze()  # or else the collector would visit, and so copy, all that the server imported
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the runner hears Ctrl-C too, and passes it on
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_leave_with_runner, daemon=True).start()
    run(args, folder, title)


def _leave_with_runner() -> None:
    runner = multiprocessing.parent_process()
    assert runner is not None
    runner.join()
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    run(sys.argv[3:], Path(sys.argv[1]), sys.argv[2])
