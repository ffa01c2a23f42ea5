"""Running the jobs that the store lacks."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from ...core.errors import abridge
from ...core.files import write_text
from .contract import Job, Output
from .launch import JobError, launch
from .recipe import Recipe
from .run_folder import RunFolder
from .store import Store
from .walk import Step, Visit, Walk


class Tracker:
    """Is told how a run goes. This one tells nobody."""

    def following(self, stage: str, attempt: Path) -> AbstractContextManager[None]:
        """Within this block, one of the stage's jobs writes to `attempt`."""
        return nullcontext()

    def recorded(self, visit: Visit) -> None:
        """The stage's files and scores are now in the run folder."""

    def close(self, objective: str | None, *, failed: bool) -> None:
        """The run has ended. `objective` names the score that a sweep would choose on."""


class Execution(Walk):
    in_earnest = True

    def __init__(
        self,
        recipe: Recipe,
        store: Store,
        folder: RunFolder,
        say: Callable[[str], None],
        tracker: Tracker,
        claim: Callable[[str], None],
    ) -> None:
        super().__init__(recipe, store)
        self.folder, self.say, self.tracker, self.claim = folder, say, tracker, claim

    def find(self, key: str) -> Output | None:
        self.claim(key)
        return super().find(key)

    def make(self, job: Job, key: str | None) -> Step:
        assert key is not None, "everything upstream has run"
        waiting = partial(self.say, f"{self.current.name}: waiting for another run of this job")
        with self.store.lock(key, waiting) as lock:
            if found := self.store.find(key):
                return Step(job, key, found, reused=True)
            return Step(job, key, self._run(job, key, lock), reused=False)

    def leave(self, visit: Visit) -> None:
        if visit.finished or visit.waiting:
            self.folder.record(visit)
            self.tracker.recorded(visit)

    def _run(self, job: Job, key: str, lock: int) -> Output:
        name, started = self.current.name, time.monotonic()
        attempt = self.store.begin(key)
        for file, text in job.notes().items():
            write_text(attempt / file, text)
        self.folder.watch(name, attempt)
        try:
            with self.tracker.following(name, attempt):
                job.run(attempt, partial(launch, folder=attempt, title=name, lock=lock))
            _require_outputs(job, attempt)
        except JobError as error:
            # Without working locks, another runner may have taken over the attempt and finished.
            if found := self.store.find(key):
                return found
            raise JobError(f"{name}: {error}", error.exit_code) from error
        return self.store.publish(key, attempt, time.monotonic() - started)


def _require_outputs(job: Job, attempt: Path) -> None:
    if missing := [name for name in job.outputs if not (attempt / name).exists()]:
        raise JobError(f"it ended without writing {abridge(missing)}.")
