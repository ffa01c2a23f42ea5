"""The contract between the runner and its stages.

A **stage** is a named part of a recipe. It is ordinary code that asks for other stages' products
and for jobs, so fan-out and episodes are plain loops. A **job** is the unit that the store keeps.

The runner calls `Stage.build` twice: first to check and plan, with unfinished jobs only
rehearsed, and then in earnest. So `build` leaves all heavy work to jobs.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from ...core.digests import digest_of
from ...core.files import bytes_under

if TYPE_CHECKING:
    from .recipe import Recipe
    from .store import Store


class Unfinished(Exception):  # noqa: N818
    """The answer depends on a job that has not run yet."""


class WaitingForLabels(Exception):  # noqa: N818
    """A stage cannot go on until the user supplies labels. The message says where."""


@dataclass(frozen=True)
class File:
    """A file or folder that a job reads. Its digest is unknown until it has really been made."""

    path: Path
    digest: str | None

    def known_digest(self) -> str:
        if self.digest is None:
            raise Unfinished
        return self.digest

    def known_path(self) -> Path:
        """Where a result lies. If it is yet to come, the stage's plan ends here."""
        self.known_digest()
        return self.path

    def read_text(self) -> str:
        return self.known_path().read_text(encoding="utf-8")


@dataclass(frozen=True)
class Output:
    """A job's folder, with the digest of each file in it once the job has finished."""

    folder: Path
    digests: Mapping[str, str] | None = None
    seconds: float = 0

    def __truediv__(self, name: str) -> File:
        if self.digests is None:
            return File(self.folder / name, None)
        inside = {key: value for key, value in self.digests.items() if key.startswith(f"{name}/")}
        return File(self.folder / name, self.digests.get(name) or digest_of(inside))


@dataclass(frozen=True)
class Product:
    """What a stage hands on."""

    checkpoint: File | None = None
    dataset: File | None = None
    table: File | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    scores: File | None = None
    """The whole record of the scoring that gave the metrics."""
    reader: dict[str, Any] | None = None
    """An entry for a DataModule's `datasets` that reads the dataset."""
    findings: Sequence[str] = ()
    """Sentences to print below the closing table."""

    def known_scores(self) -> File:
        assert self.scores is not None, "the stage had labels to be scored on"
        return self.scores


class Room(NamedTuple):
    """Bytes on the disk."""

    kept: int
    scratch: int = 0
    """What is needed beside that while the job runs."""


class Launch(Protocol):
    def __call__(self, args: list[str], *, devices: int = 1, nodes: int = 1) -> None:
        """Run a LightningCLI command line in processes of its own, writing to the job's folder."""


class Job(ABC):
    """Work whose result follows from its `identity`."""

    verb: ClassVar[str]
    """What the plan calls it."""
    outputs: ClassVar[tuple[str, ...]]
    """The files or folders without which it has not finished."""
    version: ClassVar[int] = 1
    """Raise this when the same identity starts to give another result."""
    incidental: ClassVar[bool] = False
    """Cheap work, after which a stage still counts as reused."""

    @abstractmethod
    def identity(self) -> Any:
        """Plain data that holds all that affects the result, with files given by their digests."""

    @abstractmethod
    def run(self, folder: Path, launch: Launch) -> None:
        """Write the outputs. The folder holds whatever an interrupted attempt left."""

    def rehearse(self, folder: Path) -> None:  # noqa: B027
        """Check settings and data, and write stand-ins for outputs that later checks open."""

    def room(self, rehearsed: Path) -> Room:
        """An estimate. By default, the outputs are as large as their stand-ins."""
        return Room(bytes_under(rehearsed))

    def notes(self) -> Mapping[str, str]:
        """Text files that describe the job, by name. They hold today's paths."""
        return {}

    def key(self) -> str:
        return f"{self.verb}-{digest_of([self.verb, self.version, self.identity()])[:32]}"


class Work(Protocol):
    """What the runner does for a stage."""

    @property
    def recipe(self) -> Recipe: ...

    @property
    def store(self) -> Store: ...

    @property
    def in_earnest(self) -> bool:
        """False while the runner only looks ahead, when nothing of the user's may change."""

    def under(self, recipe: Recipe) -> AbstractContextManager[None]:
        """Within this block, work to a variant of the recipe. `need` keeps to the original."""

    def need(self, stage: str) -> Product:
        """The product of another stage of the recipe, or of a member such as `cues/O/seed0`."""

    def do(self, job: Job) -> Output:
        """The job's output, from the store if it is there."""

    def member(self, name: str, stage: Stage, of: str | None = None) -> Product:
        """Run a further stage, listed as `<of>/<name>`. By default it is a member of this one."""

    def note(self, name: str, text: str) -> None:
        """Put a text file into the stage's part of the run folder."""

    def warn(self, message: str) -> None:
        """Tell the user, once, when the stage is built in earnest."""


class Stage(ABC):
    """A step of a recipe. Its YAML entry gives the constructor's arguments."""

    title: str = ""
    """What the closing table says beside the stage's name."""

    @abstractmethod
    def build(self, work: Work) -> Product: ...
