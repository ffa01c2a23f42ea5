"""The default pasting, which leaves a head nothing to go by but what a patch shows."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.errors import require, suggest
from ...core.labels import INLIER, OUTLIER
from . import patches
from .negatives import Scene
from .pasting import Donor, Pasting, box, covering, refilled
from .patches import Frame, Labels, Patch, Rng
from .supply import Supply

_USUAL_GROUND = ("road", "sidewalk", "pavement")
_GROUNDED_SHARE, _RECTANGULAR_SHARE = 0.9, 0.25


class Blending(Pasting):
    """Objects or irregular shapes, warped, matched in colour and blended in, among decoys.

    A decoy is cut and blended like an outlier, but filled from another inlier frame. Things of a
    known class in the negatives are pasted as inliers too. So a pasted edge says nothing.

    Args:
        area: The least and the most of the frame that a paste covers. Each factor of size
            between them is equally likely.
        whole: The share of frames that a negative with outlines replaces before pasting. Its
            objects are outliers and their surroundings inliers, so a strange scene says nothing.
        count: The most negatives in one frame.
        decoys: The number of decoys for each negative, on average.
        small: A paste below this share of the frame is too small to recognise, so it is never a
            decoy or a known thing. As obstacles do, it mostly stands on the ground.
        ground: The classes that are ground. By default, road, sidewalk and pavement.
    """

    def __init__(
        self,
        area: tuple[float, float] = (0.002, 0.15),
        whole: float = 0.25,
        count: int = 6,
        decoys: float = 0.15,
        small: float = 0.04,
        ground: list[str] | None = None,
    ) -> None:
        super().__init__(area, whole)
        require(count >= 1 and decoys >= 0, "count must be 1 or more, and decoys 0 or more.")
        require(0 <= small <= area[1], f"small is {small}. Give a share from 0 to {area[1]}.")
        self.count, self.decoys, self.small, self.ground = count, decoys, small, ground

    def __call__(self, frame: Frame, supply: Supply, donor: Donor, rng: Rng) -> Frame:
        if rng.random() < self.whole and (scene := supply.outlined_scene(rng)):
            frame = covering(frame, scene, INLIER, rng, zoom=rng.uniform(1, 2))
        frame = frame.copy()
        self.paste(frame, supply, donor, rng)
        return frame

    def ground_among(self, classes: Sequence[str]) -> list[int]:
        for name in self.ground or ():
            require(
                name in classes, f"ground: there is no class {name!r}. {suggest(name, classes)}"
            )
        names = _USUAL_GROUND if self.ground is None else self.ground
        return [index for index, name in enumerate(classes) if name in names]

    def paste(self, frame: Frame, supply: Supply, donor: Donor, rng: Rng) -> None:
        for share, is_decoy in self._pastes(rng):
            is_small, area = share < self.small, share * frame.labels.size
            scene = (
                supply.scene_with_unknown(rng)._replace(known=[]) if is_small else supply.scene(rng)
            )
            patch, label = _warped_thing(scene, area, rng)
            if is_decoy:
                if rng.random() < _RECTANGULAR_SHARE:
                    patch = patches.turn(box(area, rng), 0, 0)
                patch, label = refilled(patch, donor(), rng)
            # Any stronger, and pastes fade into the frame, so that the head learns to flag stains.
            patch = patches.match_colours(patch, frame.image, rng.uniform(0, 0.4))
            patch = patches.soften(patch, rng.uniform(0.05, 0.55), rng.uniform(0.05, 0.85))
            stands = is_small and frame.ground is not None and rng.random() < _GROUNDED_SHARE
            if place := patches.above_ground(frame, patch, rng) if stands else frame:
                patches.lay(place, patch, label, rng)

    def _pastes(self, rng: Rng) -> list[tuple[float, bool]]:
        """Each one's share of the frame and whether it is a decoy, with the small ones on top."""
        (least, most), negatives = self.area, int(rng.integers(1, self.count + 1))
        pastes = [(patches.log_uniform(least, most, rng), False) for _ in range(negatives)]
        for _ in range(rng.poisson(self.decoys * negatives)):
            pastes.append((patches.log_uniform(max(least, self.small), most, rng), True))
        return sorted(pastes, reverse=True)


def _warped_thing(scene: Scene, area: float, rng: Rng) -> tuple[Patch, int | Labels]:
    things = [(mask, OUTLIER) for mask in scene.unknown] + [(mask, INLIER) for mask in scene.known]
    sides = np.sqrt([np.count_nonzero(mask) for mask, _ in things])
    mask, label = things[rng.choice(len(things), p=sides / sides.sum())]
    patch = patches.cut(scene.image, mask)
    is_rectangle = not scene.has_outlines and rng.random() < _RECTANGULAR_SHARE
    if not scene.has_outlines and not is_rectangle:
        shape = patches.irregular_shape(patch.alpha.shape, rng)
        within = patches.bounds(shape)
        patch = Patch(patch.image[within], shape[within].astype(np.float32))
    patch = patches.scale_to_area(patch, area, patches.log_uniform(0.75, 1.33, rng))
    if rng.random() < 0.5:
        patch = Patch._make(cv2.flip(part, 1) for part in patch)
    degrees, shear = (0, 0) if is_rectangle else rng.normal(0, [10, 0.1])
    return patches.turn(patch, degrees, shear), label
