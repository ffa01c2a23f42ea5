"""What happens around training: checkpoints, logs, pictures and progress."""

from .compile import Compile
from .csv_log import CSVLog
from .final_checkpoint import FinalCheckpoint, Keep
from .health import StopOnDivergence, WatchTranslations
from .panels import SamplePanels
from .progress import Progress
from .rating_file import RatingFile
from .resume import ResumeCheckpoint
from .score_file import ScoreFile

__all__ = [
    "CSVLog",
    "Compile",
    "FinalCheckpoint",
    "Keep",
    "Progress",
    "RatingFile",
    "ResumeCheckpoint",
    "SamplePanels",
    "ScoreFile",
    "StopOnDivergence",
    "WatchTranslations",
]
