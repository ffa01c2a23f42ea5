"""One LightningModule per stage of the method."""

from .colour import ColourModule
from .cyclegan import CycleGANModule
from .edges import EdgeModule
from .fusion import FusionModule
from .influence import InfluenceModule
from .ladder import LadderModule
from .outlier import OutlierModule
from .query import QueryModule
from .retouching import RetouchModule
from .scoring import ScoringModule
from .self_training import SelfTrainingModule
from .strategies import Diverse, Entropy, LeastConfidence, Margin, Pool, Random, Strategy
from .supervised import SupervisedModule
from .task_aware import TaskAwareModule
from .training import TrainingModule

__all__ = [
    "ColourModule",
    "CycleGANModule",
    "Diverse",
    "EdgeModule",
    "Entropy",
    "FusionModule",
    "InfluenceModule",
    "LadderModule",
    "LeastConfidence",
    "Margin",
    "OutlierModule",
    "Pool",
    "QueryModule",
    "Random",
    "RetouchModule",
    "ScoringModule",
    "SelfTrainingModule",
    "Strategy",
    "SupervisedModule",
    "TaskAwareModule",
    "TrainingModule",
]
