"""One definition per stage of the method, and the runner that chains them."""

from .baseline import BaselineStage
from .cyclegan import CycleGANStage
from .expert import ExpertStage
from .runner.contract import File, Job, Product, Stage, WaitingForLabels, Work
from .task_aware import TaskAwareStage
from .training import TrainingStage

__all__ = [
    "BaselineStage",
    "CycleGANStage",
    "ExpertStage",
    "File",
    "Job",
    "Product",
    "Stage",
    "TaskAwareStage",
    "TrainingStage",
    "WaitingForLabels",
    "Work",
]
