"""One LightningModule per stage of the method."""

from .cyclegan import CycleGANModule
from .scoring import ScoringModule
from .supervised import SupervisedModule
from .task_aware import TaskAwareModule
from .training import TrainingModule

__all__ = [
    "CycleGANModule",
    "ScoringModule",
    "SupervisedModule",
    "TaskAwareModule",
    "TrainingModule",
]
