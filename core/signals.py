"""The signals that ask a run to save its state and stop."""

import signal

STOPPED = "stopped. The same command goes on from here."
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


def outlast_stop_signals(worker: int) -> None:
    """Keep a loader worker alive while its rank saves. A signal to a job reaches both."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: signal.alarm(30))
