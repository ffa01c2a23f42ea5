"""One definition per stage of the method, and the runner that chains them."""

from .active import ActiveStage
from .baseline import BaselineStage
from .cues import (
    ComparisonStage,
    CueStudyStage,
    DiffusionStage,
    EdgeDetectorStage,
    EdgeMapStage,
    FusionStage,
    TextureStage,
)
from .cyclegan import CycleGANStage
from .expert import ExpertStage
from .outliers import LadderStage, OutlierStage
from .retouching import RetouchStage
from .runner.contract import File, Job, Product, Stage, WaitingForLabels, Work
from .self_training import SelfTrainingStage
from .task_aware import TaskAwareStage
from .training import TrainingStage

__all__ = [
    "ActiveStage",
    "BaselineStage",
    "ComparisonStage",
    "CueStudyStage",
    "CycleGANStage",
    "DiffusionStage",
    "EdgeDetectorStage",
    "EdgeMapStage",
    "ExpertStage",
    "File",
    "FusionStage",
    "Job",
    "LadderStage",
    "OutlierStage",
    "Product",
    "RetouchStage",
    "SelfTrainingStage",
    "Stage",
    "TaskAwareStage",
    "TextureStage",
    "TrainingStage",
    "WaitingForLabels",
    "Work",
]
