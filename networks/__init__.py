"""Plain `nn.Module`s. The names below are the ones that checkpoints may refer to."""

from .classifier import Classifier
from .cyclegan import CycleGAN
from .discriminator import Discriminator
from .generator import Generator
from .imported import ImportedNetwork
from .network import Network
from .pipeline import Pipeline
from .segmenter import Segmenter

__all__ = [
    "Classifier",
    "CycleGAN",
    "Discriminator",
    "Generator",
    "ImportedNetwork",
    "Network",
    "Pipeline",
    "Segmenter",
]
