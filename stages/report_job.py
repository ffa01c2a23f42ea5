"""Jobs that turn recorded results into tables and figures."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .runner.contract import File, Job, Launch


class ReportJob(Job):
    """Its result follows from the files that it reads and some plain settings."""

    incidental = True

    def __init__(self, files: Sequence[File], *settings: Any) -> None:
        self._files, self._settings = files, settings

    @abstractmethod
    def write(self, folder: Path) -> None:
        """Import the report here, since matplotlib is slow to load."""

    def identity(self) -> Any:
        return [file.known_digest() for file in self._files], self._settings

    def run(self, folder: Path, launch: Launch) -> None:
        self.write(folder)
