"""Putting the page together."""

import shlex
from datetime import timedelta
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ...core.files import atomic_path, write_text
from ...core.tables import write_csv
from ..summary import HEADLINES, outlier_table, summary_table
from . import contents, graph
from .recorded import RecordedRun
from .verdict import Verdict, judge

PAGE, _BEST, _SCORES = "report.html", "best.ckpt", "scores.csv"


def write_report(folder: Path) -> Verdict:
    """Write the page and a table of every score, and link `best.ckpt` to the leader's."""
    run = RecordedRun(folder)
    verdict = judge(run.models)
    if (folder / _BEST).is_symlink():
        (folder / _BEST).unlink()
    if verdict.leader and not (folder / _BEST).exists():  # a real file there is the user's
        with atomic_path(folder / _BEST) as link:
            link.symlink_to(verdict.leader.entry["checkpoint"])

    scores = [
        dict(
            zip(
                ("stage", "dataset", "split", "metric", "of"),
                [name, *key.split("/", 3), ""],
                strict=False,
            )
        )
        | {"score": score}
        for name, entry in run.entries.items()
        for key, score in entry["metrics"].items()
        if key.count("/") >= 2
    ]
    if scores:
        write_csv(scores, folder / _SCORES)
    outliers = outlier_table(run.entries)
    page = _template().render(
        run=run,
        verdict=verdict,
        comparison=contents.grid_of(summary_table(run.entries, run.datasets)),
        outliers=outliers and contents.grid_of(outliers),
    )
    write_text(folder / PAGE, page)
    return verdict


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"contents": contents, "graph": graph, "HEADLINES": HEADLINES}
    environment.filters |= {
        "duration": lambda seconds: str(timedelta(seconds=round(seconds))),
        "quoted": shlex.quote,
    }
    return environment.get_template("report.html.jinja")
