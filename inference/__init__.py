"""Using a finished checkpoint."""

from ..core.errors import UserError
from .loading import load_cyclegan, load_generator, load_network, load_pipeline, load_untrained
from .prediction import Prediction
from .predictor import Predictor

__all__ = [
    "Prediction",
    "Predictor",
    "UserError",
    "load_cyclegan",
    "load_generator",
    "load_network",
    "load_pipeline",
    "load_untrained",
]
