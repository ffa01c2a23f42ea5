"""Tables of results, and their CSV form."""

import csv
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .files import atomic_path

_FORMULA = ("=", "+", "-", "@", "\t", "\r")

Table = Sequence[Mapping[str, Any]]
"""Rows with the same keys. NaN stands for a value that does not exist."""


def column(table: Table, name: str) -> list[Any]:
    return [row[name] for row in table]


def percent(table: Table, name: str) -> list[float]:
    return [100 * row[name] for row in table]


def percent_grid(table: Table, names: Sequence[str]) -> list[list[float]]:
    return [[100 * row[name] for name in names] for row in table]


def mean(values: Iterable[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return statistics.fmean(known) if known else math.nan


def deviation(values: Iterable[float]) -> float:
    """The sample deviation, which one value does not have."""
    known = [value for value in values if not math.isnan(value)]
    return statistics.stdev(known) if len(known) > 1 else math.nan


def write_csv(table: Table, path: Path) -> None:
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        rows = [list(table[0]), *(list(row.values()) for row in table)]
        csv.writer(file).writerows([_cell(value) for value in row] for row in rows)


def read_csv(path: Path) -> list[list[str]]:
    """The rows as they were given to `write_csv`, and none if there is no such file."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return [[_unguarded(cell) for cell in row] for row in csv.reader(file)]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA) else cell


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    if isinstance(value, str) and value.startswith(_FORMULA):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return value
