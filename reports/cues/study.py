"""Writing each table of a cue study, as CSV and as a picture."""

from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from ...core.cues import CUES
from ...core.tables import Table, column, percent, percent_grid, write_csv
from ..charts import BLUE, GREEN, GREY, ORANGE, PURPLE, bars, figure, heat_map
from . import likelihood, performance
from .expert_runs import ExpertRun, by_cue

_FAMILIES = {"nothing": GREY, "pixels": ORANGE, "mosaics": PURPLE, "original": BLUE}
_VERDICTS = {
    "shape": GREEN,
    "shape, slightly": "#8fd4c1",
    "texture": PURPLE,
    "texture, slightly": "#d3b9dc",
}


def write_study(
    runs: Sequence[ExpertRun], split: str, without_texture: Sequence[str], folder: Path
) -> None:
    """A table for which the study lacks the experts is left out."""
    study = by_cue(runs)
    parts: dict[str, tuple[Table, Callable[[Table, Path], None]]] = {
        "miou": (
            [dict(row) | {"split": split} for row in performance.miou_table(study)],
            _draw_miou,
        ),
        "gaps": (performance.gap_table(study), _draw_gaps),
        "importance": (performance.importance_table(study), _draw_importance),
        "class_iou": (performance.class_table(study), _draw_class_iou),
        "dominance": (performance.dominance_table(study, without_texture), _draw_dominance),
        "likelihood": (likelihood.likelihood_table(study), _draw_likelihood),
        "deviance": (likelihood.deviance_table(study), _draw_deviance),
        "waterfall": (likelihood.waterfall_table(study), _draw_waterfall),
    }
    for cue, seeds in study.items():
        parts[f"confusion/{cue.name}"] = performance.confusion_table(seeds), _draw_confusion
    for name, (table, draw) in parts.items():
        if table:
            write_csv(table, folder / f"{name}.csv")
            draw(table, folder / f"{name}.png")
    write_csv(performance.run_table(study), folder / "seeds.csv")


def _draw_miou(table: Table, path: Path) -> None:
    names = [f"{row['title']}   {row['cue']}" for row in table]
    colours = [_FAMILIES.get(CUES[cue].source, GREEN) for cue in column(table, "cue")]
    has_spread = max(column(table, "seeds")) > 1
    title = f"mIoU in percent, {table[0]['split']} split" + (
        ", with the deviation over seeds" if has_spread else ""
    )
    with figure(path, title, 9, 1.2 + 0.3 * len(table)) as canvas:
        left, right = canvas.subplots(1, 2, sharex=True, sharey=True)
        for axes, score, spread, heading in (
            (left, "miou", "miou_sd", "on the original images"),
            (right, "in_domain_miou", "in_domain_sd", "on the cue's own images"),
        ):
            errors = np.nan_to_num(percent(table, spread)) if has_spread else None
            bars(axes, names, {score: percent(table, score)}, color=colours, xerr=errors)
            axes.set_title(heading)


def _draw_gaps(table: Table, path: Path) -> None:
    cues = column(table, "cue")
    title = "Gaps: the column's mIoU less the row's, in points"
    heat_map(path, title, cues, cues, percent_grid(table, cues), signed=True)


def _draw_importance(table: Table, path: Path) -> None:
    names = [f"{row['removed']} from {row['from']}, leaving {row['leaves']}" for row in table]
    colours = {"V": GREY, "HS": ORANGE, "T": PURPLE, "S": GREEN}
    with figure(path, "Points of mIoU lost by removing a cue", 6, 1 + 0.25 * len(table)) as canvas:
        shades = [colours[removed] for removed in column(table, "removed")]
        bars(canvas.add_subplot(), names, {"loss": percent(table, "loss")}, color=shades)


def _draw_class_iou(table: Table, path: Path) -> None:
    cues = [name for name in table[0] if name in CUES]
    title = "IoU in percent, with the commonest class first"
    heat_map(path, title, column(table, "class"), cues, percent_grid(table, cues))


def _draw_dominance(table: Table, path: Path) -> None:
    duels = [list(rows) for _, rows in groupby(table, itemgetter("shape"))]
    title = "Lead in IoU of shape (green) over texture (purple)\npale from 7 points, full from 10"
    with figure(path, title, 2.5 + 2.6 * len(duels), 1.8 + 0.27 * len(duels[0])) as canvas:
        panels = canvas.subplots(1, len(duels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, rows in zip(panels, duels, strict=True):
            colours = [_VERDICTS.get(verdict, "#c8c8c8") for verdict in column(rows, "dominant")]
            bars(axes, column(rows, "class"), {"lead": percent(rows, "lead")}, color=colours)
            axes.axvline(0, color="black", linewidth=0.8)
            axes.use_sticky_edges = False
            shape, texture, lead = itemgetter("shape", "texture", "miou_lead")(rows[0])
            caveat = "" if rows[0]["miou_is_similar"] else ", not similar"
            axes.set_title(f"{shape} against {texture}\nmIoU {100 * lead:+.1f}{caveat}")


def _draw_confusion(table: Table, path: Path) -> None:
    classes = column(table, "true class")
    title = f"{path.stem}: percent of each true class (rows), by prediction"
    heat_map(path, title, classes, classes, percent_grid(table, classes))


def _draw_likelihood(table: Table, path: Path) -> None:
    series = {label: column(table, form) for form, label in likelihood.FORMS.items()}
    title = "Negative log-likelihood, in nats per pixel"
    with figure(path, title, 6, 1.3 + 0.36 * len(table)) as canvas:
        bars(canvas.add_subplot(), column(table, "cue"), series, digits=2)


def _draw_deviance(table: Table, path: Path) -> None:
    names = [f"{row['nested']} within {row['within']}" for row in table]
    forms = zip(likelihood.FORMS.values(), ("deviance", "class_deviance"), strict=True)
    with figure(path, "Deviance, in nats per pixel", 8, 1.2 + 0.17 * len(table)) as canvas:
        for axes, (label, form) in zip(canvas.subplots(1, 2, sharey=True), forms, strict=True):
            bars(axes, names, {form: column(table, form)}, digits=2)
            axes.set_title(label)


def _draw_waterfall(table: Table, path: Path) -> None:
    paths = [list(rows) for _, rows in groupby(table, itemgetter("form", "start"))]
    title = "Deviance from the untrained network, in nats per pixel, adding the best cue each time"
    with figure(path, title, 9, 5.5) as canvas:
        panels = canvas.subplots(2, len(paths) // 2, sharey="row", squeeze=False).flat
        for axes, rows in zip(panels, paths, strict=True):
            steps, totals = np.array(column(rows, "deviance")), np.array(column(rows, "total"))
            names = [f"+ {row['added']}\n({row['expert']})" for row in rows]
            colours = [BLUE if step >= 0 else ORANGE for step in steps]
            drawn = axes.bar(names, steps, bottom=totals - steps, color=colours)
            axes.bar_label(drawn, [f"{step:+.2f}" for step in steps])
            axes.use_sticky_edges = False
            axes.margins(y=0.15)
            axes.set_title(f"from {rows[0]['start']}, {likelihood.FORMS[rows[0]['form']]}")
