"""One LightningModule per stage of the method."""

from .colour import ColourModule
from .cyclegan import CycleGANModule
from .edges import EdgeModule
from .fusion import FusionModule
from .influence import InfluenceModule
from .ladder import LadderModule
from .outlier import OutlierModule
from .scoring import ScoringModule
from .supervised import SupervisedModule
from .task_aware import TaskAwareModule
from .training import TrainingModule

__all__ = [
    "ColourModule",
    "CycleGANModule",
    "EdgeModule",
    "FusionModule",
    "InfluenceModule",
    "LadderModule",
    "OutlierModule",
    "ScoringModule",
    "SupervisedModule",
    "TaskAwareModule",
    "TrainingModule",
]
