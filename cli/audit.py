"""`cuebridge audit`."""

import json
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..core.errors import require
from ..core.files import fresh_name, write_text
from .console import make_console, printing_record
from .options import RUNS, add_dataset, user_path


def main(command: str, arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    folder = options.out or RUNS / "audit" / fresh_name()
    require(
        not folder.is_file() and not any(folder.glob("*")),
        f"{folder} is in use. Give --out a new or empty folder.",
    )
    printing_record(lambda: _audit(options, folder), as_json=options.json)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cuebridge audit",
        description="Score a trained segmenter on each cue and on cue conflicts, and give its "
        "shape bias per class.",
    )
    add = parser.add_argument
    add_dataset(parser)
    add("--split", choices=["train", "val", "test"], default="val", help="(default: val)")
    add("--out", metavar="DIR", type=user_path, help="(default: a new folder under runs/audit/)")
    add("--hed", metavar="FILE", help="an edge detector's weights, to score edge maps too")
    add("--steps", metavar="N", type=int, help="of diffusion (default: by the images' size)")
    add("--seed", metavar="N", type=int, default=0, help="decides mosaics and conflicts")
    add("--json", action="store_true", help="print the findings as JSON")
    return parser


def _audit(options: Namespace, folder: Path) -> dict[str, Any]:
    from ..core.devices import choose_device
    from ..datamodules.cues.texture import Texture
    from ..inference import load_pipeline
    from ..inference.audit import audit
    from ..inference.hed_weights import load_edge_detector, locate_weights
    from ..networks.base import allow_classes
    from ..reports.cues.audit import printed_tables, write_audit
    from .readers import dataset_for

    allow_classes(options.allow_class)
    pipeline = load_pipeline(options.checkpoint).to(choose_device(options.accelerator))
    require(pipeline.labels.task == "segmentation", "An audit takes a segmenter, not a classifier.")
    dataset = dataset_for(pipeline, options)
    detector = load_edge_detector(locate_weights(options.hed)) if options.hed else None

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".mosaics-", dir=folder) as scratch:
        texture = Texture(seed=options.seed)
        findings = audit(
            pipeline, dataset, options.split, Path(scratch), texture, options.steps, detector
        )
    write_text(folder / "audit.json", json.dumps(findings.record, indent=2) + "\n")
    write_audit(findings.record, findings.examples, folder)
    console = make_console()
    console.print(*printed_tables(findings.record))
    console.out(f"Tables and pictures are in {folder}")
    return findings.record
