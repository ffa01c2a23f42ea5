"""The tables and curves of an outlier stage."""

from pathlib import Path

from ..report_job import ReportJob
from ..runner.contract import File

TABLE = "outlier_scores.csv"


class AnalyseOutliers(ReportJob):
    verb, outputs = "analyse", (TABLE,)

    def __init__(self, after: File, before: File | None) -> None:
        super().__init__([after, before] if before else [after])
        self.after, self.before = after, before

    def write(self, folder: Path) -> None:
        from ...reports.outliers import write_outliers

        write_outliers(self.after.path, self.before.path if self.before else None, folder)
