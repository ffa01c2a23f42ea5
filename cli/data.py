"""`cuebridge data check`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..core.errors import require
from ..core.files import fresh_name
from .console import make_console, printing_record
from .options import RUNS, add_cache_dir, add_format, user_path


def main(command: str, arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    sheet = options.out or RUNS / "data" / f"{fresh_name()}.png"
    require(
        sheet.suffix == ".png" and not sheet.exists(), f"--out is {sheet}. Name a new PNG file."
    )
    faults = printing_record(lambda: _check(options, sheet), as_json=options.json)["faults"]
    require(not faults, "\n".join([f"{len(faults)} fault{'s' * (len(faults) > 1)}:", *faults]))


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="cuebridge data")
    meaning = "read a whole dataset, show what it holds, and list every faulty file"
    check = parser.add_subparsers(required=True, metavar="check").add_parser(
        "check", help=meaning, description=f"{meaning.capitalize()}."
    )
    add_format(check, required=False)
    check.set_defaults(format="folder")
    add = check.add_argument
    add("--root", metavar="DIR", type=user_path, help="the dataset's folder")
    add(
        "--out",
        metavar="FILE.png",
        type=user_path,
        help="the contact sheet (default: in runs/data/)",
    )
    add("--json", action="store_true", help="print the findings as JSON")
    add_cache_dir(check)
    return parser


def _check(options: Namespace, sheet: Path) -> dict[str, Any]:
    from ..datamodules.dataset import Dataset
    from ..datamodules.formats import Format
    from ..datamodules.survey import Survey
    from ..reports.data import contact_sheet, data_tables
    from ..stages.runner.class_paths import instantiate
    from .readers import entry_of

    layout = instantiate(Format, entry_of(options.format, options.root, options.option), "format")
    dataset = Dataset.in_own_classes("format", layout, Path(), options.cache_dir)
    survey, labels, console = Survey(dataset), dataset.labels, make_console()
    record: dict[str, Any] = survey.record() | {"contact_sheet": None}
    if not options.json:
        console.print(*data_tables(record, labels))
    if examples := survey.examples():
        colours = (
            zip(labels.names, labels.palette, strict=True) if labels.task == "segmentation" else ()
        )
        key = {name: colour for name, colour in colours if record["class_pixels"].get(name)}
        contact_sheet(examples, key, dataset.folder.name, sheet)
        record["contact_sheet"] = str(sheet)
        console.out(f"The contact sheet is {sheet}")
    if not record["faults"]:
        console.out("No file is faulty.")
    return record
