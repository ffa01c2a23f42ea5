"""A seeded street renderer, so that everything runs with no download."""

from .looks import LookName
from .render import VERSION, render_street
from .scene import CLASSES
from .unknowns import Families

__all__ = ["CLASSES", "VERSION", "Families", "LookName", "render_street"]
