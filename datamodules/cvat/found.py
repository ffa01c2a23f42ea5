"""What a folder of labels turns out to hold."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Label:
    """Two labels are equal if they say the same, however they were saved."""

    content: str
    """A class name, or a mask's digest."""
    origin: Path = field(compare=False)
    mask: Path | None = field(default=None, compare=False)
    """A cached copy that holds the classes' indices."""
    is_blank: bool = field(default=False, compare=False)
    """All of it is the class `background`, as in a frame that is yet to be painted."""


@dataclass
class Found:
    labels: dict[str, Label] = field(default_factory=dict)
    """By the stem of the image's file."""
    faults: list[str] = field(default_factory=list)

    def add(self, stem: str, label: Label) -> None:
        first = self.labels.setdefault(stem, label)
        if first != label:
            self.faults.append(
                f"{stem} has two labels, in {first.origin} and in {label.origin}. Keep one."
            )
