"""The stages of the cue study."""

from .comparison import ComparisonStage
from .detector import EdgeDetectorStage
from .fusion import FusionStage
from .redrawn import DiffusionStage, EdgeMapStage
from .study import CueStudyStage
from .texture import TextureStage

__all__ = [
    "ComparisonStage",
    "CueStudyStage",
    "DiffusionStage",
    "EdgeDetectorStage",
    "EdgeMapStage",
    "FusionStage",
    "TextureStage",
]
