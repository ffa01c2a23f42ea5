"""Two studies of one recipe, side by side."""

from collections.abc import Mapping
from pathlib import Path

from ...core.errors import UserError, require
from ..report_job import ReportJob
from ..runner.contract import File, Product, Stage, Work
from .study import CueStudyStage

_TABLE = "comparison.csv"


class Compare(ReportJob):
    verb, outputs = "compare", (_TABLE,)

    def __init__(self, tables: Mapping[str, File]) -> None:
        super().__init__(list(tables.values()), list(tables))
        self.tables = tables

    def write(self, folder: Path) -> None:
        from ...reports.cues.comparison import write_comparison

        write_comparison({name: file.path for name, file in self.tables.items()}, folder)


class ComparisonStage(Stage):
    """Ranks the cues of two studies, such as a CNN's and a transformer's.

    Args:
        studies: The two stages.
    """

    title = "two studies compared"

    def __init__(self, studies: tuple[str, str]) -> None:
        require(studies[0] != studies[1], f"studies names {studies[0]} twice. Name two stages.")
        self.studies = studies

    def build(self, work: Work) -> Product:
        tables = {}
        for name in self.studies:
            table = work.need(name).table
            if table is None or not isinstance(work.recipe.stage(name), CueStudyStage):
                raise UserError(f"studies names {name}, which is no CueStudyStage.")
            tables[name] = table
        return Product(table=work.do(Compare(tables)) / _TABLE)
