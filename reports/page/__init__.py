"""`report.html`: one page that needs no other file, made from a run's folder alone."""

from .verdict import Verdict
from .writing import PAGE, write_report

__all__ = ["PAGE", "Verdict", "write_report"]
