"""Ways to make a frame with outliers from an inlier frame and negatives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import cv2
import numpy as np

from ...core.errors import require
from ...core.labels import IGNORE, INLIER, OUTLIER
from . import patches
from .negatives import Scene
from .patches import Frame, Patch, Rng
from .supply import Supply

Donor = Callable[[], Frame]
"""Gives another inlier frame."""


class Pasting(ABC):
    """How outliers get into a frame.

    Args:
        area: The least and the most of the frame that a paste covers.
        whole: The share of frames that a whole negative replaces.
    """

    makes_outliers: ClassVar[bool] = True
    version: ClassVar[int] = 1
    """Raise this when the same settings start to give other frames."""

    def __init__(self, area: tuple[float, float], whole: float) -> None:
        require(0 < area[0] <= area[1] <= 1, f"area is {area}. Give two rising shares up to 1.")
        require(0 <= whole <= 1, f"whole is a share from 0 to 1, but is {whole}.")
        self.area, self.whole = area, whole

    def __call__(self, frame: Frame, supply: Supply, donor: Donor, rng: Rng) -> Frame:
        if rng.random() < self.whole:
            return covering(frame, supply.scene_with_unknown(rng), IGNORE, rng)
        frame = frame.copy()
        self.paste(frame, supply, donor, rng)
        return frame

    def ground_among(self, classes: Sequence[str]) -> list[int]:
        """The indices of the classes that it stands things on."""
        return []

    def identity(self) -> Any:
        return type(self).__qualname__, self.version, vars(self)

    @abstractmethod
    def paste(self, frame: Frame, supply: Supply, donor: Donor, rng: Rng) -> None:
        """Change the frame in place."""


class Rectangles(Pasting):
    """The paper's: one negative's box is resized and pasted as it is.

    Args:
        area: The least and the most of the frame that a paste covers.
        whole: The share of frames that a whole negative replaces.
    """

    keeps_outlines: ClassVar[bool] = False

    def __init__(self, area: tuple[float, float] = (0.001, 0.1), whole: float = 0.5) -> None:
        super().__init__(area, whole)

    def paste(self, frame: Frame, supply: Supply, donor: Donor, rng: Rng) -> None:
        scene = supply.scene_with_unknown(rng)
        patch = patches.cut(scene.image, scene.unknown[rng.integers(len(scene.unknown))])
        if not self.keeps_outlines:
            patch.alpha.fill(1)
        area = rng.uniform(*self.area) * frame.labels.size
        patches.lay(frame, patches.scale_to_area(patch, area), OUTLIER, rng)


class Cutouts(Rectangles):
    """The protocol of WD-Pascal: one object is pasted as it is, by its mask.

    Args:
        area: The least and the most of the frame that it covers.
    """

    keeps_outlines = True

    def __init__(self, area: tuple[float, float] = (0.01, 0.1)) -> None:
        super().__init__(area, whole=0)


class WholeImages(Pasting):
    """The protocol of WD-LSUN: nothing is pasted, and whole negatives stand among the frames.

    Args:
        whole: The share of frames that a negative replaces.
    """

    def __init__(self, whole: float = 0.5) -> None:
        super().__init__((1, 1), whole)

    def paste(self, frame: Frame, supply: Supply, donor: Donor, rng: Rng) -> None:
        pass


class InlierRectangles(Pasting):
    """A test with no outlier: boxes from another frame are pasted, and only they count.

    Args:
        area: The least and the most of the frame that a box covers.
        count: The boxes in each frame.
    """

    makes_outliers = False

    def __init__(self, area: tuple[float, float] = (0.001, 0.1), count: int = 3) -> None:
        super().__init__(area, whole=0)
        self.count = count

    def paste(self, frame: Frame, supply: Supply, donor: Donor, rng: Rng) -> None:
        frame.labels.fill(IGNORE)
        for _ in range(self.count):
            shape = box(rng.uniform(*self.area) * frame.labels.size, rng)
            patches.lay(frame, *refilled(shape, donor(), rng), rng)


def box(area: float, rng: Rng) -> Patch:
    square = Patch(np.zeros((1, 1, 3), np.float32), np.ones((1, 1), np.float32))
    return patches.scale_to_area(square, area, patches.log_uniform(0.5, 2, rng))


def refilled(patch: Patch, donor: Frame, rng: Rng) -> tuple[Patch, patches.Labels]:
    """The same outline around inlier content, whose classes mean little out of their context."""
    image, labels, _ = patches.window(donor, patch.alpha.shape, rng)
    alpha = patch.alpha[: labels.shape[0], : labels.shape[1]]
    return Patch(image, alpha), np.where(labels == IGNORE, labels, np.uint8(INLIER))


def covering(frame: Frame, scene: Scene, surroundings: int, rng: Rng, zoom: float = 1) -> Frame:
    """A negative in the frame's place. All around its things is labelled `surroundings`."""
    labels = np.full(scene.image.shape[:2], surroundings, np.uint8)
    for masks, label in ((scene.unused, IGNORE), (scene.known, INLIER), (scene.unknown, OUTLIER)):
        for mask in masks:
            labels[mask] = label
    scale = zoom * max(np.divide(frame.labels.shape, labels.shape))
    size = np.ceil(scale * np.array(labels.shape[::-1])).astype(int).tolist()
    image = cv2.resize(scene.image, size, interpolation=cv2.INTER_AREA) * np.float32(1 / 255)
    labels = np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT))
    return patches.window(Frame(image, labels), frame.labels.shape, rng)
