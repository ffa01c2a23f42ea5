"""Splitting by a share, so that neighbouring frames stay together and nothing ever moves."""

import re
from dataclasses import dataclass

from ...core.digests import digest_of
from ...core.errors import UserError, require

_FRAME_NUMBER = re.compile(r"(.*?)(\d+)\D*", re.DOTALL)


@dataclass
class Shares:
    """How much of the data to hold out. An image's split follows from its own name alone.

    Args:
        val: The share of the drives for validation.
        test: The share for testing.
        seed: Draws other drives.
        drive: A regular expression whose match in an image's name, or first group, is its drive.
            By default that is its top sub-folder, or else all before the last number in its name.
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
        numbered = _FRAME_NUMBER.fullmatch(name)
        drive = name.partition("/")[0] if "/" in name else numbered[1] if numbered else name
        if self.drive is not None:
            if not (found := re.search(self.drive, name)):
                raise UserError(f"drive is {self.drive!r}, which does not match the image {name}.")
            drive = found[1 if found.re.groups else 0]
        return drive, frame_number(name) // self.stretch if self.stretch else 0


def frame_number(name: str) -> int:
    numbered = _FRAME_NUMBER.fullmatch(name)
    return int(numbered[2]) if numbered else 0
