"""Starting a job's ranks and seeing them to their end.

Each rank is a process of its own, forked from a server that has imported torch once and has never
used it. That gives every job a clean process without paying for the imports again.
"""

import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Protocol

from ...core.errors import ExplainedError, require
from ...core.signals import STOP_SIGNALS, STOPPED
from . import rank

_GRACE_SECONDS = 60
"""How long ranks may take to save and leave once they have been told to stop."""
_STRAGGLING_SECONDS = 600
"""How long they may take to leave once one of them has finished."""


class JobError(ExplainedError):
    """A job did not finish."""


class _Process(Protocol):
    @property
    def pid(self) -> int | None: ...

    @property
    def exitcode(self) -> int | None: ...


def launch(
    args: list[str], *, folder: Path, title: str, lock: int, devices: int = 1, nodes: int = 1
) -> None:
    """Run a LightningCLI command line on `devices` ranks of each of `nodes` nodes."""
    with _noting_signals() as received, ExitStack() as cleanup:
        processes: list[_Process] = []
        cleanup.callback(_send, processes, signal.SIGKILL)
        if nodes > 1:
            processes.append(_Srun(args, folder, title, lock, devices, nodes))
        else:
            processes += _fork_ranks(args, folder, title, lock, devices)
        # srun answers SIGTERM by killing its tasks, and passes SIGUSR1 on.
        _supervise(processes, received, signal.SIGUSR1 if nodes > 1 else signal.SIGTERM)


def check_nodes(nodes: int) -> None:
    require(
        nodes == 1 or ("SLURM_JOB_ID" in os.environ and shutil.which("srun") is not None),
        f"trainer.num_nodes is {nodes}, and the runner reaches other nodes through srun. Run it "
        "inside a SLURM job, or start `cuebridge fit` on each node with torchrun.",
    )


def _fork_ranks(
    args: list[str], folder: Path, title: str, lock: int, devices: int
) -> Iterator[_Process]:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([rank.__name__])
    # A signal to the whole job must not end the server, which reports how the ranks end. It
    # inherits this mask. The tracker goes first, because starting it would lift the mask.
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        forkserver.ensure_running()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": str(devices)}
    for index in range(devices):
        place = {"RANK": str(index), "LOCAL_RANK": str(index), "NODE_RANK": "0"}
        # A Connection is how multiprocessing passes a descriptor to a child.
        with Connection(os.dup(lock)) as held:
            process = context.Process(
                target=rank.forked, args=(args, folder, title, os.environ | group | place, held)
            )
            process.start()
        yield process


class _Srun:
    def __init__(
        self, args: list[str], folder: Path, title: str, lock: int, devices: int, nodes: int
    ) -> None:
        tasks = [f"--nodes={nodes}", f"--ntasks={nodes * devices}", f"--ntasks-per-node={devices}"]
        python = [sys.executable, "-m", rank.__name__, str(folder), title, *args]
        self._popen = subprocess.Popen(
            ["srun", "--kill-on-bad-exit=1", *tasks, *python], pass_fds=[lock]
        )
        self.pid = self._popen.pid

    @property
    def exitcode(self) -> int | None:
        return self._popen.poll()


def _supervise(processes: Sequence[_Process], received: list[int], stop: int) -> None:
    """Wait for all ranks. The first signal asks them to save, and a second ends them at once."""
    deadline, is_told = float("inf"), False
    while None in (codes := [process.exitcode for process in processes]):
        if received and not is_told:
            _send(processes, stop)
            deadline, is_told = time.monotonic() + _GRACE_SECONDS, True
        if 0 in codes:
            deadline = min(deadline, time.monotonic() + _STRAGGLING_SECONDS)
        # Without the rank that has gone, the others would wait in a collective for ever.
        if any(codes) or len(received) > 1 or time.monotonic() > deadline:
            break
        time.sleep(0.02)
    failure = next((code for code in codes if code), 0)
    if received or failure - 128 in STOP_SIGNALS:
        exit_code = 128 + received[0] if received else failure
        raise JobError(STOPPED, exit_code)
    if failure:
        cause = f"was killed by {signal.Signals(-failure).name}" if failure < 0 else "failed"
        raise JobError(f"{cause}. Finished stages are kept.", 2 if failure == 2 else 1)
    if None in codes:
        raise JobError("a rank hung, and was killed. The same command goes on from here.")


def _send(processes: Sequence[_Process], number: int) -> None:
    for process in processes:
        if process.exitcode is None and process.pid:
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    received: list[int] = []
    earlier = {n: signal.signal(n, lambda number, _: received.append(number)) for n in STOP_SIGNALS}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
