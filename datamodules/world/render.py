"""Drawing a scene through a pinhole camera."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from ...core.labels import OUTLIER
from .looks import LOOKS, Look, LookName
from .patterns import Field
from .scene import CLASSES, FAR, street
from .shapes import UNKNOWN, Rng, Surface, X, Y, Z
from .unknowns import Families

VERSION = 1
"""Names the cached renderings. Raise it whenever the pictures change."""

_OVERSAMPLING = 3

Pixels = NDArray[np.uint8]


class Camera:
    """Stands at x = 0 and z = 0, and looks along the street."""

    def __init__(self, height: int, width: int, rng: Rng) -> None:
        self.size = width, height
        self.elevation = rng.uniform(1.4, 2)
        self.focal_length = height * rng.uniform(0.95, 1.2)
        self.centre = width * rng.uniform(0.35, 0.65), height * rng.uniform(0.45, 0.6)

    def project(self, points: Field) -> list[tuple[float, float]]:
        x, y, z = points.T
        columns = self.centre[0] + self.focal_length * x / z
        rows = self.centre[1] - self.focal_length * (y - self.elevation) / z
        return list(zip(columns, rows, strict=True))

    def trace(self, axes: NDArray[np.integer], offsets: Field) -> tuple[Field, Field, Field]:
        """Where each pixel's ray meets its plane: the plane's own u and v, and the depth."""
        columns, rows = np.meshgrid(*(np.arange(side) + 0.5 for side in self.size))
        right = (columns - self.centre[0]) / self.focal_length
        up = (self.centre[1] - rows) / self.focal_length
        depth = np.choose(axes, [offsets / right, (offsets - self.elevation) / up, offsets])
        depth = np.minimum(np.abs(depth), FAR)
        u = np.where(axes == X, depth, depth * right)
        v = np.where(axes == Y, depth, depth * up + self.elevation)
        return u, v, depth


def render_street(
    look: LookName, size: tuple[int, int], rng: Rng, unknowns: Families | None = None
) -> tuple[Pixels, Pixels]:
    """A random street as an `(H, W, 3)` image and an `(H, W)` mask of indices into `CLASSES`."""
    camera = Camera(size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING, rng)
    surfaces = [Surface("sky", "sky", Z, FAR, [], rng.random()), *street(rng, unknowns)]

    canvas = Image.new("I", camera.size, 0)
    for index, surface in enumerate(surfaces[1:], start=1):
        ImageDraw.Draw(canvas).polygon(camera.project(surface.corners()), fill=index)
    visible = np.array(canvas)

    labels = {name: index for index, name in enumerate(CLASSES)} | {UNKNOWN: OUTLIER}
    classes = np.array([labels[surface.class_name] for surface in surfaces], np.uint8)
    centres = slice(_OVERSAMPLING // 2, None, _OVERSAMPLING)
    light = _shade(surfaces, visible, camera, LOOKS[look], rng)
    return _record(light, LOOKS[look], rng), classes[visible[centres, centres]]


def _shade(
    surfaces: list[Surface], visible: NDArray[np.integer], camera: Camera, look: Look, rng: Rng
) -> Field:
    """The light that reaches each pixel, from 0 to 255."""
    axes = np.array([surface.axis for surface in surfaces])[visible]
    u, v, depth = camera.trace(axes, np.array([surface.offset for surface in surfaces])[visible])
    u += rng.uniform(0, 1000)

    brightness = np.where(axes == X, 1 - look.shading * rng.uniform(0.3, 1), 1)
    for name, material in look.materials.items():
        covered = np.array([surface.material == name for surface in surfaces])[visible]
        shade = material.pattern(u[covered] / material.period, v[covered] / material.period)
        brightness[covered] *= 1 + material.contrast * shade

    colours = np.array([_colour(surface, look) for surface in surfaces])
    clear = np.where(visible == 0, 1, np.exp(-look.haze * depth))
    return colours[visible] * (brightness * clear)[..., None] + colours[0] * (1 - clear)[..., None]


def _colour(surface: Surface, look: Look) -> list[int]:
    choices = look.materials[surface.material].colours.split()
    return list(bytes.fromhex(choices[int(surface.variant * len(choices))]))


def _record(light: Field, look: Look, rng: Rng) -> Pixels:
    """What the lens and the sensor make of the light."""
    image = Image.fromarray(light.clip(0, 255).astype(np.uint8))
    image = image.filter(ImageFilter.GaussianBlur(look.blur * _OVERSAMPLING)).reduce(_OVERSAMPLING)
    across, down = np.meshgrid(*(np.linspace(-1, 1, side) for side in image.size))
    falloff = 1 - look.vignette * (across**2 + down**2) / 2
    gain = np.exp(rng.normal(0, look.exposure) + rng.normal(0, look.exposure / 4, 3))
    pixels = np.array(image) * falloff[..., None] * gain
    return (pixels + rng.normal(0, 255 * look.noise, pixels.shape)).clip(0, 255).astype(np.uint8)
