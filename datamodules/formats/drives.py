"""Splitting by a share, so that neighbouring frames stay together and nothing ever moves."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ...core.digests import digest_of
from ...core.errors import UserError, abridge, fault, require

_NUMBER = re.compile(r"\d+")
_FREE_NUMBER = re.compile(r"(?<![^\W_])(?<!\()(?<!\d{9}\.)\d+(?![^\W_])")
"""Not as in `cam0`, `8bit`, a copy's `(1)` or the fraction of a time stamp."""


@dataclass
class Shares:
    """How much of the data to hold out. An image's split follows from its own name alone.

    Args:
        val: The share of the drives for validation.
        test: The share for testing.
        seed: Draws other drives.
        drive: A regular expression whose match in an image's name, or first group, is its drive.
            By default that is its top sub-folder, or else all before its frame number.
        stretch: Cuts each drive into stretches of this many frame numbers, which are drawn apart.
    """

    val: float = 0.0
    test: float = 0.0
    seed: int = 0
    drive: str | None = None
    stretch: int | None = None

    def __post_init__(self) -> None:
        require(
            min(self.val, self.test) >= 0 and self.val + self.test < 1,
            f"val and test are {self.val} and {self.test}. Give shares that leave some to train.",
        )
        require(self.stretch is None or self.stretch >= 1, "stretch must be 1 or more.")
        try:
            re.compile(self.drive or "")
        except re.error as error:
            raise UserError(f"drive is no regular expression: {error}.") from error

    def split_of(self, name: str) -> str:
        if not (self.val or self.test):
            return "train"
        draw = int(digest_of([self.seed, self.group_of(name)]), 16) / 2**256
        # From opposite ends, so that one share can change without moving the other's images.
        return "test" if draw < self.test else "val" if draw >= 1 - self.val else "train"

    def group_of(self, name: str) -> tuple[str, int]:
        """The drive, and the stretch of it."""
        drive = name.partition("/")[0] if "/" in name else _numbered(name)[0]
        if self.drive is not None:
            if not (found := re.search(self.drive, name)):
                raise UserError(f"drive is {self.drive!r}, which does not match the image {name}.")
            drive = found[1 if found.re.groups else 0]
        return drive, frame_number(name) // self.stretch if self.stretch else 0

    def check(self, names: Collection[str]) -> None:
        """Refuse names from which the drives cannot be told."""
        if not (self.val or self.test):
            return
        if len({self.group_of(name) for name in names}) == 1:
            fault(
                f"By their names, {abridge(names, 3)} are all one drive, which a share cannot "
                "split. Set shares.stretch to the number of frames that belong together."
            )
        flat = [name for name in names if "/" not in name and self.drive is None]
        drives, frames = ({_numbered(name)[part] for name in flat} for part in (0, 1))
        patterns = {_NUMBER.sub("0", str(drive)) for drive in drives}
        if len(drives) >= max(8, 2 * len(frames), 4 * len(patterns)):
            fault(
                f"In {abridge(flat, 3)}, the last number may count cameras and not frames. Set "
                "shares.drive to a regular expression that matches the drive in a name."
            )


def frame_number(name: str) -> int:
    return _numbered(name.rpartition("/")[2])[1]


def _numbered(stem: str) -> tuple[str, int]:
    """All before the frame number, and that number."""
    numbers = list(_FREE_NUMBER.finditer(stem)) or list(_NUMBER.finditer(stem))
    return (stem[: numbers[-1].start()], int(numbers[-1][0])) if numbers else (stem, 0)
