"""Using a finished checkpoint."""

from .loading import load_cyclegan, load_generator, load_network, load_pipeline, load_untrained

__all__ = ["load_cyclegan", "load_generator", "load_network", "load_pipeline", "load_untrained"]
