"""One pass over the stages of a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ...core.errors import UserError, require, suggest, warn
from .contract import Job, Output, Product, Room, Stage, Unfinished, WaitingForLabels
from .recipe import Recipe
from .store import Store


@dataclass
class Step:
    """A job as a walk met it. Its key is unknown while something that it reads is unfinished."""

    job: Job
    key: str | None
    output: Output
    reused: bool
    room: Room | None = None
    """What a rehearsal expects it to take on the disk."""


@dataclass
class Visit:
    """What a walk learnt of one stage."""

    name: str
    stage: Stage
    inputs: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    members: list[Visit] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    product: Product | None = None
    waiting: str | None = None

    @property
    def reused(self) -> bool:
        own = all(step.reused or step.job.incidental for step in self.steps)
        return own and all(member.reused for member in self.members)

    @property
    def finished(self) -> bool:
        outputs_exist = all(step.output.digests is not None for step in self.steps)
        return self.product is not None and outputs_exist


class StageError(UserError):
    """A user error that already names its stage."""


class Walk(ABC):
    """Builds stages, each at most once. Subclasses say what to do about an unfinished job."""

    in_earnest = False

    def __init__(self, recipe: Recipe, store: Store) -> None:
        self.recipe = self._original = recipe
        self.store = store
        self.visits: dict[str, Visit] = {}
        """In the order in which the stages ended."""
        self._open: list[Visit] = []

    @abstractmethod
    def make(self, job: Job, key: str | None) -> Step:
        """Deal with a job that the store lacks."""

    def find(self, key: str) -> Output | None:
        return self.store.find(key)

    def leave(self, visit: Visit) -> None:  # noqa: B027
        """Called when a stage ends, however it ends."""

    def warn(self, message: str) -> None:
        if self.in_earnest:
            warn(f"{self.current.name}: {message}")

    @contextmanager
    def under(self, recipe: Recipe) -> Iterator[None]:
        outer, self.recipe = self.recipe, recipe
        try:
            yield
        finally:
            self.recipe = outer

    @property
    def current(self) -> Visit:
        return self._open[-1]

    def need(self, stage: str) -> Product:
        owner = stage.partition("/")[0]
        with self.under(self._original):
            product = self._visit(owner, self.recipe.stage(owner))
        if stage == owner:
            return product
        members = [name for name in self.visits if name.startswith(f"{owner}/")]
        require(stage in members, f"There is no member {stage!r}. {suggest(stage, members)}")
        return self._visit(stage, self.visits[stage].stage)

    def member(self, name: str, stage: Stage, of: str | None = None) -> Product:
        full_name = f"{of or self.current.name}/{name}"
        product = self._visit(full_name, stage)
        if of is None:
            self.current.members.append(self.visits[full_name])
        return product

    def note(self, name: str, text: str) -> None:
        self.current.notes[name] = text

    def do(self, job: Job) -> Output:
        try:
            key = job.key()
        except Unfinished:
            key = None
        found = self.find(key) if key else None
        step = Step(job, key, found, reused=True) if found else self.make(job, key)
        self.current.steps.append(step)
        return step.output

    def _visit(self, name: str, stage: Stage) -> Product:
        if self._open and name not in self.current.inputs:
            self.current.inputs.append(name)
        if name in self.visits:
            if (product := self.visits[name].product) is None:
                raise Unfinished
            return product
        chain = [visit.name for visit in self._open]
        require(name not in chain, f"Stages need each other: {' -> '.join([*chain, name])}.")
        visit = Visit(name, stage)
        self._open.append(visit)
        try:
            visit.product = stage.build(self)
        except WaitingForLabels as wait:
            visit.waiting = str(wait)
            raise
        except StageError:
            raise
        except UserError as error:
            raise StageError(f"{name}: {error}") from error
        finally:
            self.visits[name] = self._open.pop()
            self.leave(visit)
        return visit.product
