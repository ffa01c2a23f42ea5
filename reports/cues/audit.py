"""The tables and figures of an audit."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table as Printed
from rich.text import Text

from ...core.cues import CUES
from ...core.tables import Table, column, percent, percent_grid, write_csv
from ..charts import GREEN, GREY, PURPLE, figure, heat_map, picture_grid

Record = Mapping[str, Any]


def cue_table(record: Record) -> Table:
    """`retained` is the cue's share of the mIoU on the original images."""
    original = record["cues"]["O"]["miou"] or math.nan
    metrics = dict.fromkeys(name for scores in record["cues"].values() for name in scores)
    return [
        {"cue": cue, "title": CUES[cue].title, "retained": scores["miou"] / original}
        | {name: scores.get(name, math.nan) for name in metrics}
        for cue, scores in record["cues"].items()
    ]


def bias_table(record: Record) -> Table:
    return [
        {"class": name} | {key: math.nan if value is None else value for key, value in bias.items()}
        for name, bias in record["classes"].items()
    ]


def write_audit(record: Record, examples: Mapping[str, Any], folder: Path) -> None:
    picture_grid(examples, folder / "examples.png")
    cues = cue_table(record)
    write_csv(cues, folder / "cues.csv")
    metrics = ["miou", *(name for name in cues[0] if name.startswith("iou/"))]
    headings = ["mean", *(name.removeprefix("iou/") for name in metrics[1:])]
    rows, title = [f"{row['title']}   {row['cue']}" for row in cues], "IoU in percent, on each cue"
    heat_map(folder / "cues.png", title, rows, headings, percent_grid(cues, metrics))
    if biases := bias_table(record):
        write_csv(biases, folder / "shape_bias.csv")
        _draw_biases(biases, folder / "shape_bias.png")


def printed_tables(record: Record) -> list[Printed]:
    cues = [(r["cue"], r["title"], r["miou"], r["retained"]) for r in cue_table(record)]
    shares = ("by_shape", "by_texture", "by_context")
    kinds = ("shape_bias", "outline_bias")
    biases = [tuple(row[name] for name in ("class", *shares, *kinds)) for row in bias_table(record)]
    means = (math.nan if record[kind] is None else record[kind] for kind in kinds)
    biases.append(("mean", *[""] * len(shares), *means))
    headings = [name.replace("_", " ") for name in ("class", *shares, *kinds)]
    return [
        _printed(["cue", "", "mIoU", "% of O"], cues, texts=2),
        _printed(headings, biases, texts=1),
    ]


def _printed(headings: list[str], rows: list[tuple[Any, ...]], texts: int) -> Printed:
    table = Printed(*headings, box=box.SIMPLE_HEAD, pad_edge=False)
    for numbers in table.columns[texts:]:
        numbers.justify = "right"
    for row in rows:
        cells = (
            cell if isinstance(cell, str) else f"{100 * cell:.1f}".replace("nan", "")
            for cell in row
        )
        table.add_row(*map(Text, cells))
    return table


def _draw_biases(table: Table, path: Path) -> None:
    classes, by_shape = column(table, "class"), percent(table, "by_shape")
    by_texture = percent(table, "by_texture")
    title = "What a class is taken for when it wears another's texture, in percent"
    with figure(path, title, 8, 1.3 + 0.3 * len(table)) as canvas:
        axes = canvas.add_subplot(xlim=(0, 100), ylim=(len(table) - 0.5, -0.5))
        axes.barh(classes, by_shape, color=GREEN, label="its shape's class")
        context = list(map(min, percent(table, "by_context"), by_shape, strict=True))
        axes.barh(classes, context, color="#8fd4c1", label="also without its outline")
        axes.barh(classes, 100, color=GREY, alpha=0.3, zorder=0, label="neither")
        starts = [100 - share for share in by_texture]
        axes.barh(classes, by_texture, left=starts, color=PURPLE, label="the texture's class")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)
