"""Active query: ask for labels and train again, in episodes."""

from .stage import ActiveStage

__all__ = ["ActiveStage"]
