"""Plain `nn.Module`s. The names below are the ones that checkpoints may refer to."""

from .classifier import Classifier
from .cyclegan import CycleGAN
from .discriminator import Discriminator
from .fusion import LateFusion
from .generator import Generator, Translator
from .hed import EdgeDetector
from .imported import ImportedNetwork
from .ladder import Ladder
from .network import Network
from .open_set import OpenSetSegmenter
from .pipeline import Pipeline
from .pixelwise import PixelNetwork
from .retoucher import Retoucher
from .segmenter import Segmenter

__all__ = [
    "Classifier",
    "CycleGAN",
    "Discriminator",
    "EdgeDetector",
    "Generator",
    "ImportedNetwork",
    "Ladder",
    "LateFusion",
    "Network",
    "OpenSetSegmenter",
    "Pipeline",
    "PixelNetwork",
    "Retoucher",
    "Segmenter",
    "Translator",
]
