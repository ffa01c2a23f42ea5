"""Progress, with the time that remains: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta

from rich import progress
from rich.console import Console

_SECONDS_BETWEEN_LINES = 30


class Meter:
    """Counts from `done`, which an earlier attempt reached, to `total`."""

    def __init__(self, title: str, total: int, done: int = 0) -> None:
        self._title, self._total, self._first = title, total, done
        self._started, self._updated = time.monotonic(), -float("inf")
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=Console(highlight=False),
        )
        self._task = self._bar.add_task(title, total=total, completed=done, status="")
        if self._bar.console.is_terminal and done < total:
            self._bar.start()

    def update(self, done: int, remark: Callable[[], str] = str) -> None:
        now, is_live = time.monotonic(), self._bar.live.is_started
        is_due = now - self._updated >= (0.2 if is_live else _SECONDS_BETWEEN_LINES)
        if done <= self._first or not (is_due or done == self._total):
            return
        self._updated = now
        left = (now - self._started) / (done - self._first) * (self._total - done)
        status = f"{timedelta(seconds=round(left))} left{remark()}"
        self._bar.update(self._task, completed=done, status=status)
        if not is_live:
            print(f"{self._title}  {done}/{self._total}  {status}", flush=True)

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()


def track[Item](items: Sequence[Item], title: str, done: int = 0) -> Iterator[Item]:
    """Yield the items that remain after `done` others, and show how far they are."""
    with closing(Meter(title, done + len(items), done)) as meter:
        for count, item in enumerate(items, start=done + 1):
            yield item
            meter.update(count)
